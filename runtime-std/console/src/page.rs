//! The page's files. They hold no data, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const SCRIPT: &str = concat!(
    include_str!("../page/dom.js"),
    include_str!("../page/steady.js"),
    include_str!("../page/service.js"),
    include_str!("../page/commands.js"),
    include_str!("../page/fleet.js"),
    include_str!("../page/plot.js"),
    include_str!("../page/alarms.js"),
    include_str!("../page/spacecraft.js"),
    include_str!("../page/main.js"),
);
const FILES: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/console.js", "text/javascript; charset=utf-8", SCRIPT),
    ("/console.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
];

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.into_iter().fold(Router::new(), |router, (path, media, text)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, media)], text) }))
    })
}
