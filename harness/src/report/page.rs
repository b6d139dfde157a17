//! Fills the HTML templates. A page is one file that asks nothing of the network.

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, context};

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name))
    };
}

const SCRIPT: &str = concat!(asset!("svg.js"), asset!("charts.js"), asset!("timeline.js"));

/// Templates escape all that they print, since their names end in `.html`.
/// `data` is for the script.
pub fn render(template: &str, values: Value, data: Value) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.set_trim_blocks(true);
    templates.add_template("base.html", asset!("base.html"))?;
    templates.add_template("parts.html", asset!("parts.html"))?;
    templates.add_template("run.html", asset!("run.html"))?;
    templates.add_template("sweep.html", asset!("sweep.html"))?;
    Ok(templates.get_template(template)?.render(context! {
           style => Value::from_safe_string(asset!("page.css").into()),
           script => Value::from_safe_string(SCRIPT.into()),
           json => Value::from_safe_string(embed(&data)?),
    data,
    version => env!("CARGO_PKG_VERSION"),
           ..values
       })?)
}

/// JSON that can stand in a `<script>`, which nothing without a `<` can end.
pub fn embed(data: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(data)?.replace('<', "\\u003c"))
}
