//! What crosses the boundary. C can put any number in an enum, so inputs hold plain integers.

use adp_embedded::Value;
use adp_embedded::monitor::{Change, Order, Reason, Severity, Status};
use adp_embedded::table::{Event, StepError, TableError};

/// How a call ended. After an error, nothing has changed.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum AdpResult {
    Ok,
    /// A pointer is null or misaligned, or a sample's kind or an order is not one of those listed.
    Argument,
    /// The words do not start as a table does.
    NotATable,
    /// The table is in another version of the format.
    Version,
    /// The table is cut short, or its checksum is wrong.
    Damaged,
    /// A record makes no sense, or needs a feature that the library was built without.
    Malformed,
    /// The memory is too small for the table.
    Memory,
    /// The time is before that of the last call, or is `ADP_NEVER`.
    Time,
    /// The table has no such channel.
    Channel,
    /// The table has no such monitor.
    Monitor,
    /// The call came from within the interpreter's own callback.
    Busy,
}

impl From<TableError> for AdpResult {
    fn from(error: TableError) -> Self {
        match error {
            TableError::NotATable => Self::NotATable,
            TableError::Version(_) => Self::Version,
            TableError::WrongLength | TableError::Checksum => Self::Damaged,
            TableError::Memory => Self::Memory,
            _ => Self::Malformed,
        }
    }
}

impl From<StepError> for AdpResult {
    fn from(error: StepError) -> Self {
        match error {
            StepError::Time => Self::Time,
            StepError::Channel(_) => Self::Channel,
            StepError::Monitor(_) => Self::Monitor,
        }
    }
}

/// A number, read as its channel or parameter declares.
#[repr(C)]
#[derive(Clone, Copy)]
pub union AdpValue {
    /// A quantity in its declared unit, an enum's number, or 0 or 1 for a `bool`.
    pub real: f64,
    /// An `int`, or the counts of a channel with a `raw` integer type.
    pub integer: i64,
}

/// Which member of a sample's value is set. `adpc header` gives each channel's.
#[repr(u8)]
pub enum AdpSampleKind {
    /// Neither: the sample arrived but cannot be believed, and makes its channel unknown. So does a NaN.
    Invalid,
    Real,
    Integer,
}

/// One sample of a frame.
#[repr(C)]
pub struct AdpSample {
    pub channel: u32,
    /// An `AdpSampleKind`.
    pub kind: u32,
    pub value: AdpValue,
}

impl AdpSample {
    /// `None` if its kind does not exist.
    pub(crate) fn read(&self) -> Option<Value> {
        // SAFETY: unless the sample is invalid, C has set one of two members that are both any 64 bits.
        let bits = || unsafe { self.value.integer };
        match self.kind {
            kind if kind == AdpSampleKind::Invalid as u32 => Some(Value::UNKNOWN),
            kind if kind == AdpSampleKind::Real as u32 => Some(Value::real(f64::from_bits(bits() as u64))),
            kind if kind == AdpSampleKind::Integer as u32 => Some(Value::int(bits())),
            _ => None,
        }
    }
}

/// An operator's order to a monitor.
#[repr(u8)]
pub enum AdpOrder {
    Enable,
    Disable,
    /// Release the latched severities that are not reached.
    Reset,
}

pub(crate) fn order(number: u32) -> Option<Order> {
    [(AdpOrder::Enable, Order::Enable), (AdpOrder::Disable, Order::Disable), (AdpOrder::Reset, Order::Reset)]
        .into_iter()
        .find_map(|(own, order)| (own as u32 == number).then_some(order))
}

/// A monitor's highest raised severity.
#[repr(u8)]
pub enum AdpState {
    Nominal,
    Watch,
    Warning,
    Distress,
    Critical,
    Severe,
}

impl From<Option<Severity>> for AdpState {
    fn from(state: Option<Severity>) -> Self {
        match state {
            None => Self::Nominal,
            Some(Severity::Watch) => Self::Watch,
            Some(Severity::Warning) => Self::Warning,
            Some(Severity::Distress) => Self::Distress,
            Some(Severity::Critical) => Self::Critical,
            Some(Severity::Severe) => Self::Severe,
        }
    }
}

/// What an event reports. Only `ADP_KIND_ACTION` asks for anything to be done.
#[repr(u8)]
pub enum AdpKind {
    Enabled,
    Disabled,
    Reset,
    Inhibited,
    Uninhibited,
    Blind,
    Sighted,
    Alarm,
    Action,
    Withheld,
}

/// Why an action is withheld.
#[repr(u8)]
pub enum AdpReason {
    None,
    Guard,
    Cooldown,
    Inhibited,
    Disabled,
    Budget,
    Irreversible,
    Conflict,
    Shadow,
}

impl From<Reason> for AdpReason {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::Guard => Self::Guard,
            Reason::Cooldown => Self::Cooldown,
            Reason::Inhibited => Self::Inhibited,
            Reason::Disabled => Self::Disabled,
            Reason::Budget => Self::Budget,
            Reason::Irreversible => Self::Irreversible,
            Reason::Conflict => Self::Conflict,
            Reason::Shadow => Self::Shadow,
        }
    }
}

/// A change of one monitor. It lasts until the callback returns. Members that its kind does not use are zero.
#[repr(C)]
pub struct AdpEvent {
    /// In nanoseconds.
    pub time: i64,
    /// The `id` of the action to take.
    pub action: u32,
    pub monitor: u16,
    /// Of an action, taken or withheld: which of the monitor's responses it is, as written.
    pub response: u16,
    pub kind: AdpKind,
    /// Of an alarm: the states before and after.
    pub from: AdpState,
    pub to: AdpState,
    pub reason: AdpReason,
}

impl From<&Event<'_>> for AdpEvent {
    fn from(event: &Event) -> Self {
        let (mut states, mut why) = ([None; 2], AdpReason::None);
        let kind = match event.change {
            Change::Enabled => AdpKind::Enabled,
            Change::Disabled => AdpKind::Disabled,
            Change::Reset => AdpKind::Reset,
            Change::Inhibited => AdpKind::Inhibited,
            Change::Uninhibited => AdpKind::Uninhibited,
            Change::Blind => AdpKind::Blind,
            Change::Sighted => AdpKind::Sighted,
            Change::Action { .. } => AdpKind::Action,
            Change::Alarm { from, to, .. } => {
                states = [from, to];
                AdpKind::Alarm
            }
            Change::Withheld { reason, .. } => {
                why = reason.into();
                AdpKind::Withheld
            }
        };
        let [from, to] = states.map(AdpState::from);
        let (action, response) = (event.command.map_or(0, |it| it.id), event.change.response().unwrap_or(0));
        Self { time: event.time, action, monitor: event.monitor, response, kind, from, to, reason: why }
    }
}

/// Where a monitor stands. Nominal is good news only if it is neither blind, inhibited nor disabled.
#[repr(C)]
pub struct AdpStatus {
    pub state: AdpState,
    pub blind: bool,
    /// Whether it has ever been able to tell.
    pub has_seen: bool,
    pub inhibited: bool,
    pub disabled: bool,
}

impl From<Status> for AdpStatus {
    fn from(Status { state, blind, has_seen, inhibited, disabled }: Status) -> Self {
        Self { state: state.into(), blind, has_seen, inhibited, disabled }
    }
}
