//! The Vitis project of a program.

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        $text.push_str(&format!($($format)*));
        $text.push('\n');
    }};
}

mod graph;
mod kernel;
mod report;
mod routine;
mod vectors;

use std::path::Path;
use std::{fs, io};

use crate::LIBRARY;
use crate::check::check;
use crate::{Error, Program};

/// The name of the graph object, by which the host starts it.
pub const GRAPH_NAME: &str = "tiles";

/// The name of a data mover's compute unit, by its number.
pub fn mover_instance(mover: usize) -> String {
    format!("mover_{mover}")
}

/// The names of the ports through which a data mover feeds and drains the array.
pub fn port_names(mover: usize) -> [String; 2] {
    [format!("in_{mover}"), format!("out_{mover}")]
}

/// Files by their relative paths.
pub struct Project {
    pub files: Vec<(String, String)>,
}

impl Project {
    /// Fails if the program does not fit the hardware.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let array = &program.array;
        check(array)?;
        let names: Vec<&str> = array.kernels.iter().map(|placed| placed.design.name.as_str()).collect();
        let mover = program.mover_name();
        let fill = |template: &str| template.replace("@KERNELS@", &names.join(" ")).replace("@MOVER@", &mover);
        let files = [
            ("README.md", include_str!("../../templates/README.md").to_owned()),
            ("Makefile", fill(include_str!("../../templates/Makefile"))),
            ("mover.cpp", fill(include_str!("../../templates/mover.cpp"))),
            ("model/adf.h", include_str!("../../templates/adf.h").to_owned()),
            ("model/intrinsics.h", include_str!("../../templates/intrinsics.h").to_owned()),
            ("kernels/support.h", include_str!("../../templates/support.h").to_owned()),
            ("kernels/kernels.h", kernel::header(array)),
            ("graph.cpp", graph::graph(array)),
            ("aie.cfg", "include=kernels\n".to_owned()),
            ("system.cfg", graph::connectivity(array, &mover)),
            ("source.kernel", format!("{}\n{LIBRARY}", program.manifest.loops.join("\n"))),
            ("report.html", report::report(program)?),
        ];
        let mut files: Vec<(String, String)> = files.map(|(path, text)| (path.to_owned(), text)).into();
        for (placed, name) in array.kernels.iter().zip(names) {
            let (input, expected) = vectors::test_vectors(&placed.design);
            files.push((format!("kernels/{name}.cc"), kernel::source(placed)));
            files.push((format!("data/{name}_input.txt"), input));
            files.push((format!("data/{name}_expected.txt"), expected));
        }
        Ok(Self { files })
    }

    /// Writes the files. It removes the kernels and test vectors of an earlier compilation, and leaves other files.
    pub fn write(&self, directory: &Path) -> io::Result<()> {
        for generated in ["kernels", "data"].map(|name| directory.join(name)) {
            if generated.exists() {
                fs::remove_dir_all(generated)?;
            }
        }
        for (path, text) in &self.files {
            let path = directory.join(path);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, text)?;
        }
        Ok(())
    }
}
