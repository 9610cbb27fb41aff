//! Rhai with only what a script may use, and within limits. All of Rhai's own are off by default.

use std::sync::LazyLock;

use rhai::packages::{
    ArithmeticPackage, BasicArrayPackage, BasicIteratorPackage, BasicMapPackage, BasicMathPackage, BasicStringPackage,
    LogicPackage, MoreStringPackage, Package,
};
use rhai::{Dynamic, Engine, EvalAltResult, ImmutableString, Module, OptimizationLevel, Position, Scope, Shared};

/// The size of a script's text.
pub const MAX_SOURCE_BYTES: usize = 64 << 10;
pub(crate) const MAX_OPERATIONS: u64 = 1_000_000;
pub(crate) const MAX_CALL_DEPTH: usize = 16;
pub(crate) const MAX_ARGUMENTS: usize = 16;
const MAX_EXPRESSION_DEPTH: usize = 64;
const MAX_VARIABLES: usize = 256;
/// Of all the strings in one value, and of all its elements or entries.
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_ELEMENTS: usize = 1 << 16;
/// Of all variables together.
const MAX_MEMORY_BYTES: usize = 4 << 20;
const MAX_NESTING: usize = 64;
const MAX_KEY_BYTES: usize = 256;

/// The core package is left out, and with it `sleep`. So are function pointers, whose contents cannot be measured.
static LIBRARY: LazyLock<[Shared<Module>; 8]> = LazyLock::new(|| {
    [
        ArithmeticPackage::new().as_shared_module(),
        BasicArrayPackage::new().as_shared_module(),
        BasicIteratorPackage::new().as_shared_module(),
        BasicMapPackage::new().as_shared_module(),
        BasicMathPackage::new().as_shared_module(),
        BasicStringPackage::new().as_shared_module(),
        LogicPackage::new().as_shared_module(),
        MoreStringPackage::new().as_shared_module(),
    ]
});

pub(crate) fn engine() -> Engine {
    let mut engine = Engine::new_raw();
    for module in LIBRARY.iter() {
        engine.register_global_module(module.clone());
    }
    engine
        .set_optimization_level(OptimizationLevel::None)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_allow_anonymous_fn(false)
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH)
        .set_max_variables(MAX_VARIABLES)
        .set_max_string_size(MAX_TEXT_BYTES)
        .set_max_array_size(MAX_ELEMENTS)
        .set_max_map_size(MAX_ELEMENTS)
        // Memory is measured where a variable is read, and `this` is not one.
        .disable_symbol("this")
        .register_fn("replace", replace);
    engine
}

/// Rhai's own makes the whole result before it looks at its size.
fn replace(text: &mut ImmutableString, find: char, with: &str) -> Result<(), Box<EvalAltResult>> {
    if text.matches(find).count().saturating_mul(with.len()) > MAX_TEXT_BYTES {
        return Err(EvalAltResult::ErrorDataTooLarge("Length of string".into(), Position::NONE).into());
    }
    *text = text.replace(find, with).into();
    Ok(())
}

/// What the variables of each function under way hold. Rhai itself limits only each value.
#[derive(Default)]
pub(crate) struct Memory(Vec<usize>);

impl Memory {
    /// Measures the innermost function's variables, after the first `given`. Those of its callers cannot have changed.
    pub fn measure(&mut self, level: usize, scope: &Scope, given: usize) -> Result<(), String> {
        self.0.resize(level, 0);
        let own = scope.iter_raw().skip(given);
        self.0.push(own.map(|(.., value)| size(value, 0)).sum::<Result<_, _>>()?);
        if self.0.iter().sum::<usize>() > MAX_MEMORY_BYTES {
            return Err(format!("its variables hold more than {} MiB", MAX_MEMORY_BYTES >> 20));
        }
        Ok(())
    }
}

fn size(value: &Dynamic, depth: usize) -> Result<usize, String> {
    if depth > MAX_NESTING {
        return Err(format!("a value is nested more than {MAX_NESTING} deep"));
    }
    let mut bytes = size_of::<Dynamic>();
    if let Ok(text) = value.as_immutable_string_ref() {
        bytes += text.len();
    } else if let Ok(array) = value.as_array_ref() {
        for element in array.iter() {
            bytes += size(element, depth + 1)?;
        }
    } else if let Ok(map) = value.as_map_ref() {
        for (key, element) in map.iter() {
            if key.len() > MAX_KEY_BYTES {
                return Err(format!("a map's key is longer than {MAX_KEY_BYTES} bytes"));
            }
            bytes += size_of_val(key) + key.len() + size(element, depth + 1)?;
        }
    }
    Ok(bytes)
}
