//! Progress, as data. The caller decides how to show it.

use std::sync::Arc;

use crate::secrets::Secrets;

/// Something that a person who watches the run would want to know.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Event {
    /// A stage begins.
    Step(String),
    /// A fact within the stage, such as an object that was created.
    Info(String),
    /// What the run is waiting for now. Each replaces the one before.
    Waiting(String),
    /// Something that does not stop the run but deserves attention.
    Warning(String),
    /// A line of a container's log, to be shown as it is.
    Log(String),
}

/// Where events go, with the run's secrets taken out on the way.
#[derive(Clone)]
pub struct Events {
    sink: Arc<dyn Fn(Event) + Send + Sync>,
    secrets: Secrets,
}

impl Events {
    /// Sends each event to `sink`.
    pub fn new(sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { sink: Arc::new(sink), secrets: Secrets::default() }
    }

    /// The same sink and secrets, with each event first shown to `observer`.
    pub fn observed(&self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        let sink = self.sink.clone();
        let sink = Arc::new(move |event| {
            observer(&event);
            sink(event);
        });
        Self { sink, secrets: self.secrets.clone() }
    }

    /// The secrets that events are cleared of. A run adds its own as it learns them.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Sends an event of one kind: `events.emit(Event::Step, "Applying")`.
    pub fn emit(&self, kind: fn(String) -> Event, text: impl AsRef<str>) {
        (self.sink)(kind(self.secrets.mask(text.as_ref())));
    }
}
