//! Another compiler's use of the passes: it makes IR with a private load, and gets calls of the runtime back.
//!
//! `cargo run -p mpcc-passes --example embed`

use std::error::Error;

use inkwell::context::Context;
use mpcc_passes::{Errors, Options};

const SUM_OF_SQUARES: &str = r#"
@values = global [100 x i32] zeroinitializer
@total = global i32 0

define void @sum_of_squares() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new_sum, %loop ]
  %address = getelementptr i32, ptr @values, i64 %i
  %value = load i32, ptr %address, !privacy !{i32 1}
  %square = mul i32 %value, %value
  %new_sum = add i32 %sum, %square
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  store i32 %new_sum, ptr @total
  ret void
}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let (context, options) = (Context::create(), Options::default());
    let module = mpcc_ir::parse(&context, SUM_OF_SQUARES)?;
    let explain = |errors: Errors| errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");

    mpcc_passes::check(&module, &options).map_err(explain)?;
    for remark in mpcc_passes::batch(&module, &options).map_err(explain)? {
        eprintln!("{remark}");
    }
    eprint!("{}", mpcc_passes::count_operations(&module, &options).map_err(explain)?);
    mpcc_passes::lower(&module, &options).map_err(explain)?;
    print!("{}", module.print_to_string().to_string_lossy());
    Ok(())
}
