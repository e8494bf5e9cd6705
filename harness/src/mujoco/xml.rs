//! The attributes in an XML file, read as leniently as MuJoCo reads them.
//!
//! MuJoCo takes much that is not well-formed, such as `--` in a comment or a bare `&`.

use std::ops::Range;

use organism_base::{Context, Result, ensure};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

pub struct Element {
    pub tag: String,
    pub attributes: Vec<Attribute>,
}

pub struct Attribute {
    pub name: String,
    pub value: String,
    /// Where `name="value"` lies in the text.
    pub range: Range<usize>,
}

/// Every element of an MJCF file, in the order of the text.
pub fn elements(text: &str) -> Result<Vec<Element>> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    let mut elements = Vec::new();
    loop {
        match reader.read_event().context("it is not XML")? {
            Event::Start(tag) | Event::Empty(tag) => elements.push(element(text, &tag)?),
            // MuJoCo ends it at the first `>`, and would see elements that we do not.
            Event::DocType(inside) => {
                ensure!(
                    !inside.contains('>'),
                    "its DOCTYPE declares things, which MuJoCo ignores; remove it"
                )
            }
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(
        elements.first().is_some_and(|root| root.tag.starts_with("mujoco")),
        "it is not MJCF; MuJoCo's `compile` tool converts URDF"
    );
    Ok(elements)
}

fn element(text: &str, tag: &BytesStart) -> Result<Element> {
    // The reader lends out pieces of the text itself.
    let offset = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    let name = tag.name().0;
    // MuJoCo would skip a space here, and take the next word for the tag.
    ensure!(!name.is_empty(), "there is a space after a `<`; remove it");
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.with_context(|| format!("<{name:.40}>"))?;
        let (key, written) = (attribute.key.0, &*attribute.value);
        attributes.push(Attribute {
            name: key.into(),
            value: unescape(written).unwrap_or(written.into()).into(),
            range: offset(key)..offset(written) + written.len() + "\"".len(),
        });
    }
    Ok(Element { tag: name.into(), attributes })
}
