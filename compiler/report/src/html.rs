//! The page around the data. All that comes from a policy or a recording is in one JSON text, and never in markup.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../page/dom.js"),
    include_str!("../page/view.js"),
    include_str!("../page/chart.js"),
    include_str!("../page/timeline.js"),
    include_str!("../page/plot.js"),
    include_str!("../page/events.js"),
    include_str!("../page/main.js"),
);

pub(crate) fn page(data: &Json) -> String {
    // A browser hashes the text after it has made every line end a line feed.
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace('\r', ""));
    let [style_hash, script_hash] = [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    // Without `<`, nothing in it can end its element.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ADP report</title>
<style>{style}</style>
</head>
<body>
<noscript>This report is drawn by a script in this file, which needs no network.</noscript>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"#
    )
}
