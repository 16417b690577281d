//! Tells the runtime which place in the source calls it, for its messages and for counting costs.

use std::collections::HashMap;

use inkwell::module::Module;
use mpcc_abi::{Function, SITE_VARIABLE};
use mpcc_ir::{Builder, Location, ModuleExt, Value};

/// Stores a site's number before the calls of the runtime, and gives the sites; the first has number 1.
pub fn number(module: &Module) -> Vec<Location> {
    let variable = || {
        let declare = || module.add_global(module.get_context().i32_type(), None, SITE_VARIABLE);
        Value::of(module.get_global(SITE_VARIABLE).unwrap_or_else(declare))
    };
    let (mut sites, mut numbers) = (Vec::new(), HashMap::new());
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        let mut current = None;
        for call in block.instructions().into_iter().filter(|it| it.is_call()) {
            match (call.runtime_call(), call.location()) {
                (None, _) => current = None,
                // These cost nothing and cannot fail.
                (
                    Some(
                        Function::Retain
                        | Function::Release
                        | Function::Constant
                        | Function::Leave
                        | Function::IsRegistered,
                    ),
                    _,
                )
                | (_, None) => {}
                (Some(_), Some(site)) => {
                    let number = *numbers.entry(site).or_insert_with_key(|site| {
                        sites.push(site.clone());
                        sites.len()
                    });
                    if current.replace(number) != Some(number) {
                        let builder = Builder::before(module, call);
                        builder.store(builder.int(32, number as i64), variable());
                    }
                }
            }
        }
    }
    sites
}
