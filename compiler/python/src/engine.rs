//! One spacecraft's state under a policy, which takes telemetry as it comes.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use adp_jobs::{Failure, Voice};
use adp_runtime::report::{Format, Jsonl, instant};
use adp_runtime::telemetry::{Clock, Given, Orders};
use adp_runtime::{Batch, Events, Order, Program, Runner, Sample, Severity, State, Time};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyFloat, PyString};

use crate::arrow::Stream;
use crate::data::Data;
use crate::policy::Policy;
use crate::tabulate::Form;
use crate::voice::{DataError, job};

/// The first byte of a pickled state.
const FORMAT: u8 = 1;

/// The clock, the commands that wait with their names, and the engine's own state.
type Saved = (u8, Option<Clock>, Vec<(Time, u32, String)>, State);
/// A monitor's state, and whether it is blind, has seen, is inhibited, and is disabled.
type Standing = (&'static str, bool, bool, bool, bool);

struct Inner {
    engine: adp_runtime::Engine,
    /// Set by the first time that it is given.
    clock: Option<Clock>,
    orders: Orders,
}

impl Inner {
    /// Refuses a time of the other kind, or one that has passed.
    fn admit(&self, clock: Clock, time: Time) -> Result<(), String> {
        let form = |clock| if clock == Clock::Dates { "dates" } else { "seconds" };
        match (self.clock.filter(|&own| own != clock), self.engine.now().filter(|&now| time < now)) {
            (Some(own), _) => Err(format!("these times are {}, but the engine's are {}", form(clock), form(own))),
            (_, Some(now)) => {
                Err(format!("{} is before {}, which the engine has reached", instant(clock, time), instant(clock, now)))
            }
            _ => Ok(()),
        }
    }

    /// A time on its own. As in a table, Unix seconds are a date.
    fn moment(&self, text: &str) -> PyResult<(Clock, Time)> {
        let unreadable = || DataError::new_err(format!("the time {text:?} is not a number of seconds or a date"));
        let (clock, time) = Clock::recognise(text.as_bytes()).ok_or_else(unreadable)?;
        let clock = self.clock.or(Some(Clock::Dates)).filter(|own| own.admits((clock, time))).unwrap_or(clock);
        self.admit(clock, time).map(|()| (clock, time)).map_err(DataError::new_err)
    }
}

#[pyclass(frozen, module = "adp._native")]
pub struct Engine {
    policy: Py<Policy>,
    /// By name, and by the name that it has in telemetry.
    channels: HashMap<String, u32>,
    inner: Mutex<Inner>,
}

impl Engine {
    fn program(&self) -> &Program {
        self.policy.get().program()
    }

    fn table(&self, clock: Clock, events: &Events) -> Stream {
        Form { program: self.program(), clock, has_exact_times: false }.table(events)
    }

    fn lock(&self, py: Python) -> MutexGuard<'_, Inner> {
        self.inner.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn sample(&self, name: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<(u32, Sample)> {
        let name = name.cast::<PyString>()?.to_str()?;
        let channel =
            *self.channels.get(name).ok_or_else(|| DataError::new_err(format!("there is no channel `{name}`")))?;
        let given = match (value.cast::<PyFloat>(), value.cast::<PyString>()) {
            (Ok(real), _) => Some(Given::Real(real.value())),
            (_, Ok(text)) => Some(Given::Name(text.to_str()?)),
            _ => value.extract().map(Given::Int).or_else(|_| value.extract().map(Given::Real)).ok(),
        };
        let sample = given.and_then(|given| given.sample(self.program(), channel));
        Ok((channel, sample.ok_or_else(|| DataError::new_err(format!("{value:?} is no value of `{name}`")))?))
    }
}

fn restore(policy: &Policy, bytes: &[u8]) -> Result<Inner, String> {
    if bytes.first() != Some(&FORMAT) {
        return Err("it is damaged, or from a later version of adp".into());
    }
    let (_, clock, orders, state): Saved = postcard::from_bytes(bytes).map_err(|_| "it is damaged")?;
    let orders = orders.into_iter().map(|(time, monitor, name)| Some((time, monitor, Order::named(&name)?)));
    let orders = orders.collect::<Option<_>>().ok_or("it is damaged")?;
    Ok(Inner { engine: policy.jit.resume(state).map_err(|error| error.to_string())?, clock, orders })
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (policy, saved = None))]
    fn new(policy: Py<Policy>, saved: Option<&[u8]>) -> PyResult<Self> {
        let own = policy.get();
        let fresh = || Ok(Inner { engine: own.jit.start(), clock: None, orders: Orders::default() });
        let inner = saved.map_or_else(fresh, |bytes| restore(own, bytes));
        let inner = inner.map_err(|cause| DataError::new_err(format!("this pickled engine is refused: {cause}")))?;
        let each = || own.program().channels.iter().zip(0..);
        let names = each().map(|(it, index)| (it.column().to_owned(), index));
        let channels = names.chain(each().map(|(it, index)| (it.name.clone(), index))).collect();
        Ok(Self { policy, channels, inner: inner.into() })
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Py<Policy>, Vec<u8>)> {
        let inner = self.lock(py);
        let orders = inner.orders.iter().map(|(time, monitor, order)| (time, monitor, order.name().into()));
        let saved: Saved = (FORMAT, inner.clock, orders.collect(), inner.engine.save());
        Ok((self.policy.clone_ref(py), postcard::to_stdvec(&saved).map_err(std::io::Error::other)?))
    }

    /// The rows go to a copy of the engine, so that nothing has changed after an error.
    fn feed(&self, py: Python, data: Data) -> PyResult<Stream> {
        job(py, |voice| {
            let (program, opened) = (self.program(), data.recording(&self.policy.get().chosen, voice)?);
            let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
            let start = |clock| {
                let copy = Inner { engine: inner.engine.clone(), clock: inner.clock, orders: inner.orders.clone() };
                Ok((copy, clock, Events::default()))
            };
            let deliver = |(own, clock, events): &mut (Inner, Clock, Events), batch: &Batch| {
                batch.times.iter().take(1).try_for_each(|&first| own.admit(*clock, first)).map_err(Failure::Input)?;
                own.clock = Some(*clock);
                own.orders.run(&mut own.engine, batch, events)?;
                voice.look_up()
            };
            let telemetry = opened.telemetry();
            let ((copy, clock, events), _) = telemetry.replay(program, start, deliver, |it| voice.warn(it))?;
            *inner = copy;
            Ok(self.table(clock, &events))
        })
    }

    /// No events, but with the columns that they would have.
    fn nothing(&self, py: Python) -> Stream {
        self.table(self.lock(py).clock.unwrap_or_default(), &Events::default())
    }

    /// Gives the events as JSON Lines.
    fn step(&self, py: Python, time: &str, samples: &Bound<PyDict>) -> PyResult<String> {
        let given = samples.iter().filter(|(_, value)| !value.is_none());
        let mut samples = given.map(|(name, value)| self.sample(&name, &value)).collect::<PyResult<Vec<_>>>()?;
        samples.sort_by_key(|(channel, _)| *channel);
        if let Some(pair) = samples.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let name = &self.program().channels[pair[0].0 as usize].name;
            return Err(DataError::new_err(format!("`{name}` is given under both of its names")));
        }
        let (mut inner, mut events, mut text) = (self.lock(py), Events::default(), String::new());
        let (clock, time) = inner.moment(time)?;
        let Inner { engine, orders, .. } = &mut *inner;
        let done = orders.give(engine, time, &mut events).and_then(|()| engine.frame(time, &samples, &mut events));
        done.map_err(|error| DataError::new_err(error.to_string()))?;
        inner.clock = Some(clock);
        if !events.is_empty() {
            let mut format = Jsonl::new(self.program());
            events.iter().for_each(|event| format.write(&mut text, clock, &event));
        }
        Ok(text)
    }

    fn command(&self, py: Python, time: &str, command: &str, monitor: &str) -> PyResult<()> {
        let refused = |cause: String| DataError::new_err(cause);
        let order = Order::named(command)
            .ok_or_else(|| refused(format!("`{command}` is not `enable`, `disable` or `reset`")))?;
        let monitor =
            self.program().monitor(monitor).ok_or_else(|| refused(format!("there is no monitor `{monitor}`")))?;
        let mut inner = self.lock(py);
        let (clock, time) = inner.moment(time)?;
        inner.orders = inner.orders.iter().chain([(time, monitor, order)]).collect();
        inner.clock = Some(clock);
        Ok(())
    }

    fn statuses(&self, py: Python) -> Vec<Standing> {
        let statuses = self.lock(py).engine.statuses().into_iter();
        statuses.map(|it| (Severity::state_name(it.state), it.blind, it.has_seen, it.inhibited, it.disabled)).collect()
    }
}
