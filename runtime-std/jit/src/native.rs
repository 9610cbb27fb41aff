//! Owns the generated code and calls it. All of the project's `unsafe` is here.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::Mutex;

use adp_engine::formula::{Column, ColumnMut, Formula, Kernels, Slot};
use cranelift_codegen::ir::{AbiParam, Value, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;

use crate::function::Shape;

type Point = unsafe extern "C" fn(parameters: *const u64, slots: *mut Slot);
type Map = unsafe extern "C" fn(parameters: *const u64, columns: *const [*const u8; 2], rows: usize);

/// A formula: its shape's functions, and what they need to know.
struct Entry {
    point: Point,
    map: Map,
    parameters: Box<[u64]>,
    /// One more than the highest node that it touches.
    slots: usize,
    /// For each input and then the output, whether the code touches its integers.
    ints: Box<[bool]>,
}

/// Frees the code when it is dropped. The lock is never taken: it only makes the module `Sync`.
struct Code(Mutex<Option<JITModule>>);

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: the only pointers into the module are in the entries of the `Native` that is being dropped.
            unsafe { module.free_memory() };
        }
    }
}

pub struct Native {
    entries: Vec<Entry>,
    _code: Code,
}

impl fmt::Debug for Native {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "native code for {} formulas", self.entries.len())
    }
}

impl Native {
    pub fn compile(formulas: &[Formula]) -> Result<Self, String> {
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "speed"), ("enable_verifier", verify)];
        let isa = cranelift_native::builder()?;
        if isa.triple().pointer_width().map(|width| width.bits()) != Ok(64) {
            return Err("it is not a 64-bit machine".into());
        }
        let builder =
            JITBuilder::with_flags(&flags, cranelift_module::default_libcall_names()).map_err(|it| it.to_string())?;
        let mut code = Code(Mutex::new(None));
        let module = code.0.get_mut().map_err(|it| it.to_string())?.insert(JITModule::new(builder));

        let (mut shapes, mut context) = (FxHashMap::default(), FunctionBuilderContext::new());
        for formula in formulas {
            if !shapes.contains_key(&formula.code) {
                let shape = Shape::new(&formula.code);
                let point = define(module, &mut context, |builder, args| shape.point(builder, args))?;
                let map = define(module, &mut context, |builder, args| shape.map(builder, args))?;
                shapes.insert(&formula.code, (shape, point, map));
            }
        }
        module.finalize_definitions().map_err(|it| it.to_string())?;

        let entry = |formula: &Formula| {
            let (shape, point, map) = &shapes[&formula.code];
            assert_eq!((shape.constants.len(), shape.inputs.len()), (formula.constants.len(), formula.inputs.len()));
            let nodes = formula.inputs.iter().chain([&formula.output]).map(|&node| node as usize);
            let offsets = nodes.clone().map(|node| (node * size_of::<Slot>()) as u64);
            Entry {
                // SAFETY: `Shape::point` built this function, with two pointers and the host's C convention.
                point: unsafe { std::mem::transmute::<*const u8, Point>(module.get_finalized_function(*point)) },
                // SAFETY: `Shape::map` built this one, with two pointers and a count.
                map: unsafe { std::mem::transmute::<*const u8, Map>(module.get_finalized_function(*map)) },
                parameters: formula.constants.iter().copied().chain(offsets).collect(),
                slots: nodes.max().map_or(0, |highest| highest + 1),
                ints: shape.inputs.iter().copied().chain([shape.gives_int]).collect(),
            }
        };
        Ok(Self { entries: formulas.iter().map(entry).collect(), _code: code })
    }
}

/// Compiles a function of `N` words that returns nothing.
fn define<const N: usize>(
    module: &mut JITModule,
    builder_context: &mut FunctionBuilderContext,
    build: impl FnOnce(&mut FunctionBuilder, [Value; N]),
) -> Result<FuncId, String> {
    let mut context = module.make_context();
    context.func.signature.params = vec![AbiParam::new(types::I64); N];
    let mut builder = FunctionBuilder::new(&mut context.func, builder_context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let args = std::array::from_fn(|index| builder.block_params(entry)[index]);
    build(&mut builder, args);
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
    let id = module.declare_anonymous_function(&context.func.signature).map_err(|it| it.to_string())?;
    module.define_function(id, &mut context).map_err(|it| format!("{it:?}"))?;
    Ok(id)
}

impl Kernels for Native {
    #[inline]
    fn point(&self, formula: usize, slots: &mut [Slot]) {
        let entry = &self.entries[formula];
        assert!(entry.slots <= slots.len());
        // SAFETY: the code reads its own parameters, and touches only the slots that they name, all of which exist.
        unsafe { (entry.point)(entry.parameters.as_ptr(), slots.as_mut_ptr()) }
    }

    fn map(&self, formula: usize, inputs: &[Column], output: &mut ColumnMut) {
        let (entry, rows) = (&self.entries[formula], output.real.len());
        let lengths = inputs.iter().map(|input| (input.real.len(), input.int.len())).chain([(rows, output.int.len())]);
        assert_eq!(inputs.len() + 1, entry.ints.len());
        assert!(lengths.zip(&entry.ints).all(|((reals, ints), &int)| reals == rows && (!int || ints == rows)));
        let output = [output.real.as_mut_ptr().cast_const().cast(), output.int.as_mut_ptr().cast_const().cast()];
        let columns: Vec<[*const u8; 2]> = inputs
            .iter()
            .map(|input| [input.real.as_ptr().cast(), input.int.as_ptr().cast()])
            .chain([output])
            .collect();
        // SAFETY: the code touches `rows` words of each column, and of its integers only where `ints` says so. The
        // lengths are checked above, and only the output, which is borrowed mutably, is written.
        unsafe { (entry.map)(entry.parameters.as_ptr(), columns.as_ptr(), rows) }
    }
}
