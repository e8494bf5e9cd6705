//! A WebAssembly module as controller. It can reach nothing but the numbers that it is given.

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmtime::{
    Config, Engine, Func, Instance, Memory, Store, StoreLimits, StoreLimitsBuilder, Trap,
    TypedFunc, Val,
};

use super::Controller;
use crate::block::Plan;
use crate::body::Columns;

const MAX_MODULE_BYTES: usize = 64 << 20;
const MAX_MEMORY_BYTES: usize = 256 << 20;
/// For each call; about one unit an instruction.
const FUEL: u64 = 1_000_000_000;

/// A compiled module, checked against a body.
#[derive(Clone)]
pub struct Module {
    pub bytes: std::sync::Arc<[u8]>,
    compiled: wasmtime::Module,
    observations: usize,
    actions: usize,
}

impl Module {
    pub fn new(bytes: &[u8], columns: &Columns) -> Result<Self> {
        ensure!(bytes.len() <= MAX_MODULE_BYTES, "it is over 64 MiB, the limit for a module");
        ensure!(bytes.starts_with(b"\0asm"), "it is not a binary WebAssembly module");
        let mut config = Config::new();
        // NaN payloads and relaxed SIMD are all that WebAssembly leaves to the processor.
        config
            .consume_fuel(true)
            .cranelift_nan_canonicalization(true)
            .relaxed_simd_deterministic(true);
        let compiled =
            Engine::new(&config).and_then(|engine| wasmtime::Module::new(&engine, bytes));
        let compiled = compiled.map_err(explain)?;
        let imports: Vec<_> =
            compiled.imports().map(|i| format!("{}.{}", i.module(), i.name())).collect();
        ensure!(
            imports.is_empty(),
            "it imports {:.300}; a controller may import nothing, so leave out I/O, clocks and random numbers",
            imports.join(", ").escape_debug().to_string()
        );
        let module = Self {
            bytes: bytes.into(),
            compiled,
            observations: columns.observation.len(),
            actions: columns.action.len(),
        };
        module.instantiate()?;
        Ok(module)
    }

    pub fn controller(&self) -> impl Controller + use<> {
        Wasm { module: self.clone(), running: None }
    }

    fn instantiate(&self) -> Result<Running> {
        let limits =
            StoreLimitsBuilder::new().memory_size(MAX_MEMORY_BYTES).table_elements(1 << 20);
        let limits = limits.memories(1).tables(16).trap_on_grow_failure(true).build();
        let mut store = Store::new(self.compiled.engine(), limits);
        store.limiter(|limits| limits);
        store.set_fuel(FUEL).map_err(explain)?;
        let instance = Instance::new(&mut store, &self.compiled, &[]).map_err(explain)?;
        if let Ok(initialize) = instance.get_typed_func::<(), ()>(&mut store, "_initialize") {
            initialize.call(&mut store, ()).map_err(explain)?;
        }
        let call = self.find_call(&mut store, &instance)?;
        Ok(Running { store, call, tick: 0 })
    }

    fn find_call(&self, store: &mut Store<StoreLimits>, instance: &Instance) -> Result<Call> {
        let Self { observations, actions, .. } = *self;
        if let Some(control) = instance.get_func(&mut *store, "control").filter(|_| actions == 1) {
            let signature = control.ty(&*store);
            let types: Vec<_> =
                signature.params().chain(signature.results()).map(|t| t.to_string()).collect();
            let expected = [vec!["f64"; observations], vec!["i32", "f64"]].concat();
            ensure!(
                types == expected && signature.results().len() == 1,
                "its `control` must take {observations} f64 and an i32, and return an f64"
            );
            return Ok(Call::Direct(control, Vec::new()));
        }
        let (Some(memory), Ok(buffer), Ok(step)) = (
            instance.get_memory(&mut *store, "memory"),
            instance.get_typed_func::<(u32, u32), u32>(&mut *store, "buffer"),
            instance.get_typed_func(&mut *store, "step"),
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

struct Wasm {
    module: Module,
    running: Option<Running>,
}

impl Controller for Wasm {
    fn begin(&mut self, _: &Plan) -> Result<()> {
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
                let mut result = [Val::F64(0)];
                control.call(&mut *store, arguments, &mut result).map_err(explain)?;
                action[0] = result[0].unwrap_f64();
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
}

fn explain(error: wasmtime::Error) -> anyhow::Error {
    match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => {
            anyhow!("the module ran out of fuel: one call may take {FUEL} instructions")
        }
        Some(trap) => anyhow!("the module stopped: {trap}"),
        None => {
            anyhow!("the module failed (its memory may grow to 256 MiB): {}", error.root_cause())
        }
    }
}
