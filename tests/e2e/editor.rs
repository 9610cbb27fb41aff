//! `adpc lsp`, through the protocol.
