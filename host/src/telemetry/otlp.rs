//! The part of OTLP's protobuf schema that an exporter of spans writes. The numbers are its field tags.

pub const KIND_INTERNAL: u64 = 1;
pub const KIND_SERVER: u64 = 2;
pub const KIND_CLIENT: u64 = 3;
const STATUS_ERROR: u64 = 2;

#[derive(Default)]
pub struct Span {
    pub trace: u128,
    pub id: u64,
    pub parent: Option<u64>,
    pub name: String,
    pub kind: u64,
    pub start_unix_nanos: u64,
    pub end_unix_nanos: u64,
    pub attributes: Vec<(&'static str, Value)>,
    pub has_failed: bool,
}

pub enum Value {
    Text(String),
    Integer(u64),
    Double(f64),
}

/// An `ExportTraceServiceRequest`.
pub fn export_request<'a>(resource: impl Iterator<Item = (&'a str, Value)>, spans: &[Span]) -> Vec<u8> {
    let resource = resource.fold(Message::default(), |all, (key, value)| all.message(1, attribute(key, &value)));
    let scope = Message::default().message(1, Message::default().bytes(1, env!("CARGO_PKG_NAME")));
    let scope_spans = spans.iter().fold(scope, |all, span| all.message(2, span.encode()));
    Message::default().message(1, Message::default().message(1, resource).message(2, scope_spans)).0
}

impl Span {
    fn encode(&self) -> Message {
        let mut span = Message(Vec::with_capacity(512))
            .bytes(1, self.trace.to_be_bytes())
            .bytes(2, self.id.to_be_bytes())
            .bytes(5, &self.name)
            .varint(6, self.kind)
            .fixed64(7, self.start_unix_nanos)
            .fixed64(8, self.end_unix_nanos);
        if let Some(parent) = self.parent {
            span = span.bytes(4, parent.to_be_bytes());
        }
        if self.has_failed {
            span = span.message(15, Message::default().varint(3, STATUS_ERROR));
        }
        self.attributes.iter().fold(span, |span, (key, value)| span.message(9, attribute(key, value)))
    }
}

fn attribute(key: &str, value: &Value) -> Message {
    let value = match value {
        Value::Text(text) => Message::default().bytes(1, text),
        Value::Integer(number) => Message::default().varint(3, *number),
        Value::Double(number) => Message::default().fixed64(4, number.to_bits()),
    };
    Message::default().bytes(1, key).message(2, value)
}

/// Protobuf's wire format: each field is its tag and wire type, then its value.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(self, tag: u64, value: u64) -> Self {
        self.number(tag << 3).number(value)
    }

    fn fixed64(self, tag: u64, value: u64) -> Self {
        self.number(tag << 3 | 1).raw(&value.to_le_bytes())
    }

    fn bytes(self, tag: u64, value: impl AsRef<[u8]>) -> Self {
        self.number(tag << 3 | 2).number(value.as_ref().len() as u64).raw(value.as_ref())
    }

    fn message(self, tag: u64, value: Message) -> Self {
        self.bytes(tag, value.0)
    }

    fn number(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }
}
