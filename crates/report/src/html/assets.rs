//! Joins the page's frame, style and modules into one file.

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(include_str!(concat!("../../page/", $name))),*]
    };
}

const FRAME: &str = include_str!("../../page/frame.html");
const STYLES: &[&str] = embed!["base.css", "widgets.css", "views.css", "timeline.css"];

/// Each follows those that it imports. They end up in one scope, so top-level names are unique.
const MODULES: &[&str] = embed![
    "data.js",
    "dom.js",
    "format.js",
    "values.js",
    "narrowing.js",
    "subject.js",
    "address.js",
    "store.js",
    "names.js",
    "search.js",
    "split.js",
    "table.js",
    "section.js",
    "list.js",
    "tree.js",
    "heat-canvas.js",
    "heat.js",
    "toolbar.js",
    "over-time.js",
    "view-overview.js",
    "view-trees.js",
    "flame-layout.js",
    "view-flame.js",
    "view-regions.js",
    "view-threads.js",
    "view-communication.js",
    "source-text.js",
    "view-source.js",
    "timeline-data.js",
    "timeline-bands.js",
    "timeline-words.js",
    "timeline-paint.js",
    "view-timeline.js",
    "theme.js",
    "main.js",
];

/// The whole page around `data`, which must not contain a `<`.
pub fn page(data: &str) -> String {
    let script: String = MODULES.iter().map(|module| unlinked(module)).collect();
    FRAME
        .replacen(
            "<style></style>",
            &element("style", "", &STYLES.concat()),
            1,
        )
        .replacen(
            "<script></script>",
            &(element("script", r#" type="application/json" id="data""#, data)
                + &element("script", r#" type="module""#, &script)),
            1,
        )
}

fn element(tag: &str, attributes: &str, content: &str) -> String {
    format!("<{tag}{attributes}>\n{content}\n</{tag}>\n")
}

/// A module without its `import` statements and `export` keywords, which start their lines.
fn unlinked(module: &str) -> String {
    let mut text = String::new();
    let mut in_import = false;
    for line in module.lines() {
        if in_import || line.starts_with("import ") {
            in_import = !line.ends_with(';');
        } else {
            text += line.strip_prefix("export ").unwrap_or(line);
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_and_exports_are_removed() {
        let module = "import { a } from \"./a.js\";\nimport {\n  b,\n} from \"./b.js\";\n\
                      export const c = a + b;\n";
        assert_eq!(unlinked(module), "const c = a + b;\n");
    }
}
