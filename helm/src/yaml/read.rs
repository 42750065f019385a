//! Builds one tree per document from the parser's events, within limits on depth and alias growth.

use std::collections::HashMap;

use super::events::{Event, Events, Located};
use super::{Error, Kind, Node, Scalar, Tag};

/// The deepest nesting of lists and maps that is read.
pub const MAX_DEPTH: usize = 120;

/// The most scalars, lists and maps in one document. Each takes up to 50 times the memory of its text.
const MAX_NODES: usize = 2_000_000;

/// The most memory that anchors and aliases may add to a short text. A long one gets up to four times as much.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

/// Reads the documents of `text` one at a time. An empty document is a null node. The first error ends the iterator.
pub fn documents(text: &str) -> Documents<'_> {
    Documents {
        events: Events::new(text.strip_prefix('\u{feff}').unwrap_or(text)),
        anchors: HashMap::new(),
        alias_budget: MAX_ALIAS_BYTES + text.len().saturating_mul(10).min(3 * MAX_ALIAS_BYTES),
        nodes: 0,
        finished: false,
    }
}

/// Reads a text of one document. An empty text is a null node, and a second document that is not empty is an error.
pub fn parse(text: &str) -> Result<Node, Error> {
    let mut filled = documents(text).filter(|document| !document.as_ref().is_ok_and(Node::is_null));
    let first = filled.next().transpose()?;
    match filled.next().transpose()? {
        Some(second) => Err(second.error("a second YAML document starts here, but only one is allowed")),
        None => Ok(first.unwrap_or_else(empty)),
    }
}

/// Reads the first document and, as Helm does, never looks at the rest.
pub(crate) fn first(text: &str) -> Result<Node, Error> {
    documents(text).next().unwrap_or_else(|| Ok(empty()))
}

fn empty() -> Node {
    Node { line: 1, column: 1, kind: Kind::Scalar(Scalar::plain("")) }
}

/// The iterator that [`documents`] returns.
pub struct Documents<'a> {
    events: Events<'a>,
    anchors: HashMap<String, Anchored>,
    alias_budget: usize,
    /// In this document so far.
    nodes: usize,
    finished: bool,
}

struct Anchored {
    node: Node,
    bytes: usize,
    height: usize,
}

impl Iterator for Documents<'_> {
    type Item = Result<Node, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let document = self.document().transpose();
        self.finished = !matches!(document, Some(Ok(_)));
        document
    }
}

impl Documents<'_> {
    fn document(&mut self) -> Result<Option<Node>, Error> {
        if !matches!(self.events.next()?.event, Event::DocumentStart) {
            return Ok(None);
        }
        self.anchors.clear();
        self.nodes = 0;
        let root = self.node(0)?;
        self.events.next()?;
        Ok(root)
    }

    /// The next node, or `None` at the end of the enclosing list or map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        let Located { event, line, column } = self.events.next()?;
        let error = |message| Error { line, column, message };
        let too_deep = || error(format!("lists and maps are nested more than {MAX_DEPTH} deep"));
        let too_large = || error(format!("aliases expand to more than {} MiB", MAX_ALIAS_BYTES >> 20));
        let (anchor, kind) = match event {
            Event::Scalar { anchor, tag, text, unquoted, .. } => {
                let plain = unquoted && tag.is_none();
                (anchor, Kind::Scalar(Scalar { text, plain, tag: tag.as_deref().and_then(Tag::from_uri) }))
            }
            Event::ListStart { .. } | Event::MapStart { .. } if depth >= MAX_DEPTH => return Err(too_deep()),
            Event::ListStart { anchor } => {
                let mut items = Vec::new();
                while let Some(item) = self.node(depth + 1)? {
                    items.push(item);
                }
                (anchor, Kind::List(items))
            }
            Event::MapStart { anchor } => {
                let mut pairs = Vec::new();
                while let Some(key) = self.node(depth + 1)? {
                    pairs.extend(self.node(depth + 1)?.map(|value| (key, value)));
                }
                (anchor, Kind::Map(pairs))
            }
            Event::Alias(name) => {
                let unknown = || error("an alias has no anchor; quote a value that starts with `*`".to_owned());
                let anchored = self.anchors.get(&name).ok_or_else(unknown)?;
                if depth + anchored.height > MAX_DEPTH {
                    return Err(too_deep());
                }
                self.alias_budget = self.alias_budget.checked_sub(anchored.bytes).ok_or_else(too_large)?;
                (None, anchored.node.kind.clone())
            }
            Event::CollectionEnd | Event::DocumentStart | Event::DocumentEnd | Event::StreamEnd => return Ok(None),
        };
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(error(format!("the document has more than the limit of {MAX_NODES} keys and values")));
        }
        let node = Node { line, column, kind };
        if let Some(anchor) = anchor {
            let (bytes, height) = measure(&node);
            self.alias_budget = self.alias_budget.checked_sub(bytes).ok_or_else(too_large)?;
            self.anchors.insert(anchor, Anchored { node: node.clone(), bytes, height });
        }
        Ok(Some(node))
    }
}

/// The memory that a copy of `node` takes, and how many lists and maps deep it is.
fn measure(node: &Node) -> (usize, usize) {
    let own = size_of::<Node>();
    let add = |(bytes, height): (usize, usize), child| {
        let (child_bytes, child_height) = measure(child);
        (bytes + child_bytes, height.max(child_height + 1))
    };
    match &node.kind {
        Kind::Scalar(scalar) => (own + scalar.text.len(), 0),
        Kind::List(items) => items.iter().fold((own, 1), add),
        Kind::Map(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).fold((own, 1), add),
    }
}
