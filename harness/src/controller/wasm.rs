//! A WebAssembly module as controller. It can reach nothing but the numbers that it is given.

use organism_base::{Context, Error, ErrorKind, Result, bail, ensure};
use organism_core::{Columns, Conditions};
use wasmi::{
    CompilationMode, Config, Engine, Func, Instance, Memory, Store, StoreLimits,
    StoreLimitsBuilder, TrapCode, TypedFunc, Val, ValType,
};

use super::interface::{CANNOT_COPY, Controller};

const MAX_MODULE_BYTES: usize = 64 << 20;
const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_CALL_DEPTH: usize = 50_000;
const MAX_STACK_BYTES: usize = 16 << 20;
/// For each call; about one unit an instruction.
const FUEL: u64 = 1_000_000_000;

/// A compiled module, checked against a body.
#[derive(Clone)]
struct Module {
    compiled: wasmi::Module,
    observations: usize,
    actions: usize,
}

impl Module {
    fn new(bytes: &[u8], columns: &Columns) -> Result<Self> {
        ensure!(bytes.len() <= MAX_MODULE_BYTES, "it is over 64 MiB, the limit for a module");
        ensure!(bytes.starts_with(b"\0asm"), "it is not a binary WebAssembly module");
        let mut config = Config::default();
        // The crate's `deterministic` feature fixes the bits of NaNs, which WebAssembly leaves to
        // the processor. Translating a function on its first call would make that call cost fuel.
        config
            .consume_fuel(true)
            .compilation_mode(CompilationMode::Eager)
            .set_max_recursion_depth(MAX_CALL_DEPTH)
            .set_max_stack_height(MAX_STACK_BYTES);
        let compiled = wasmi::Module::new(&Engine::new(&config), bytes).map_err(explain)?;
        let imports: Vec<_> =
            compiled.imports().map(|i| format!("{}.{}", i.module(), i.name())).collect();
        ensure!(
            imports.is_empty(),
            "it imports {:.300}; a controller may import nothing, so leave out I/O, clocks and random numbers",
            imports.join(", ").escape_debug().to_string()
        );
        let module = Self {
            compiled,
            observations: columns.observation.len(),
            actions: columns.action.len(),
        };
        module.instantiate()?;
        Ok(module)
    }

    fn instantiate(&self) -> Result<Running> {
        let limits =
            StoreLimitsBuilder::new().memory_size(MAX_MEMORY_BYTES).table_elements(1 << 20);
        let limits = limits.memories(1).tables(16).trap_on_grow_failure(true).build();
        let mut store = Store::new(self.compiled.engine(), limits);
        store.limiter(|limits| limits);
        store.set_fuel(FUEL).map_err(explain)?;
        let instance = Instance::new(&mut store, &self.compiled, &[]).map_err(explain)?;
        if let Ok(initialize) = instance.get_typed_func::<(), ()>(&store, "_initialize") {
            initialize.call(&mut store, ()).map_err(explain)?;
        }
        let call = self.find_call(&mut store, &instance)?;
        Ok(Running { store, call, tick: 0 })
    }

    fn find_call(&self, store: &mut Store<StoreLimits>, instance: &Instance) -> Result<Call> {
        let Self { observations, actions, .. } = *self;
        if let Some(control) = instance.get_func(&*store, "control").filter(|_| actions == 1) {
            let signature = control.ty(&*store);
            let expected = [vec![ValType::F64; observations], vec![ValType::I32]].concat();
            ensure!(
                signature.params() == expected && signature.results() == [ValType::F64],
                "its `control` must take {observations} f64 and an i32, and return an f64"
            );
            return Ok(Call::Direct(control, Vec::new()));
        }
        let (Some(memory), Ok(buffer), Ok(step)) = (
            instance.get_memory(&*store, "memory"),
            instance.get_typed_func::<(u32, u32), u32>(&*store, "buffer"),
            instance.get_typed_func(&*store, "step"),
        ) else {
            bail!(
                "it must export `memory`, `buffer(observations: i32, actions: i32) -> i32` and \
                 `step(tick: i32)`, or `control` if the body has one action (this one has {actions})"
            );
        };
        let start = buffer
            .call(&mut *store, (observations as u32, actions as u32))
            .map_err(explain)? as usize;
        ensure!(
            start != 0,
            "its `buffer` refused {observations} observations and {actions} actions"
        );
        let fits = start + 8 * (observations + actions) <= memory.data_size(&*store);
        ensure!(fits, "its `buffer` gave an address outside its memory");
        Ok(Call::Buffered { step, memory, start })
    }
}

enum Call {
    /// `control`, and room for its arguments.
    Direct(Func, Vec<Val>),
    Buffered {
        step: TypedFunc<i32, ()>,
        memory: Memory,
        start: usize,
    },
}

struct Running {
    store: Store<StoreLimits>,
    call: Call,
    tick: i32,
}

/// A module, of which each block gets a fresh instance.
pub struct Wasm {
    module: Module,
    running: Option<Running>,
}

impl Wasm {
    /// Compiles a module, and checks that it fits a world with these columns.
    pub fn new(bytes: &[u8], columns: &Columns) -> Result<Self> {
        Ok(Self { module: Module::new(bytes, columns)?, running: None })
    }
}

impl Controller for Wasm {
    fn begin(&mut self, _: &Conditions) -> Result<()> {
        self.running = Some(self.module.instantiate()?);
        Ok(())
    }

    fn act(&mut self, observation: &[f64], _: f64, action: &mut [f64]) -> Result<()> {
        let Running { store, call, tick } =
            self.running.as_mut().context("the module is not running")?;
        store.set_fuel(FUEL).map_err(explain)?;
        match call {
            Call::Direct(control, arguments) => {
                arguments.clear();
                arguments.extend(
                    observation.iter().map(|&value| Val::from(value)).chain([Val::I32(*tick)]),
                );
                let mut result = [Val::from(0.0f64)];
                control.call(&mut *store, arguments, &mut result).map_err(explain)?;
                action[0] = result[0].f64().map_or(f64::NAN, f64::from);
            }
            // Memory never shrinks, so the buffer that fitted at the start still does.
            Call::Buffered { step, memory, start } => {
                let slots = memory.data_mut(&mut *store)[*start..].as_chunks_mut().0;
                slots
                    .iter_mut()
                    .zip(observation)
                    .for_each(|(slot, value)| *slot = value.to_le_bytes());
                step.call(&mut *store, *tick).map_err(explain)?;
                let slots = &memory.data(&*store)[*start..].as_chunks().0[observation.len()..];
                action
                    .iter_mut()
                    .zip(slots)
                    .for_each(|(value, slot)| *value = f64::from_le_bytes(*slot));
            }
        }
        *tick += 1;
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.running = None;
        Ok(())
    }

    fn copy(&self) -> Result<Box<dyn Controller>> {
        ensure!(self.running.is_none(), "{CANNOT_COPY}");
        Ok(Box::new(Self { module: self.module.clone(), running: None }))
    }
}

fn explain(error: wasmi::Error) -> Error {
    let message = match error.as_trap_code() {
        Some(TrapCode::OutOfFuel) => {
            format!("the module ran out of fuel: one call may take {FUEL} instructions")
        }
        Some(TrapCode::GrowthOperationLimited) => "the module's memory may grow to 256 MiB".into(),
        Some(trap) => format!("the module stopped: {trap}"),
        None => format!("the module failed (its memory may grow to 256 MiB): {error}"),
    };
    Error::new(ErrorKind::Controller, message)
}
