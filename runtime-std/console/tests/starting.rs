//! What a console and its client refuse to start with. Nothing here connects.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use adp_console::client::Client;
use adp_console::{Console, Settings};
use tempfile::TempDir;

#[test]
fn instances_share_a_machine_but_not_a_folder_or_a_port_that_was_asked_for() {
    let folders = [(); 3].map(|()| TempDir::new().unwrap());
    let bind = |at: usize, listen| Console::bind(&Settings { listen, ..Settings::default() }, folders[at].path());
    let consoles = [0, 1].map(|at| bind(at, None).unwrap());
    let urls = consoles.each_ref().map(Console::url);
    assert!(urls[0] != urls[1] && urls.iter().all(|url| url.starts_with("http://127.0.0.1:")), "{urls:?}");
    assert!(bind(0, None).err().unwrap().contains("another `adpc serve` is using this folder"));
    assert_eq!(fs::read_to_string(folders[0].path().join("console.url")).unwrap().trim(), urls[0]);
    assert!(bind(2, urls[0]["http://".len()..].parse().ok()).err().unwrap().contains("cannot listen"));
}

#[test]
fn git_ignores_a_new_state_folder_but_not_one_with_other_files() {
    let folder = TempDir::new().unwrap();
    let settings = Settings { listen: "127.0.0.1:0".parse().ok(), ..Settings::default() };
    let ignored = [folder.path().join("state"), folder.path().into()].map(|state| {
        Console::bind(&settings, &state).unwrap();
        fs::read_to_string(state.join(".gitignore")).ok()
    });
    assert_eq!(ignored, [Some("*\n".into()), None]);
}

#[test]
fn a_weak_or_exposed_token_and_a_bad_host_are_refused() {
    let folder = TempDir::new().unwrap();
    let (path, long) = (folder.path().join("token"), "x".repeat(32));
    for (token, mode, host, cause) in [
        ("secret", 0o600, "adp.example", "at least 32 characters"),
        (&long, 0o644, "adp.example", "every user can read"),
        (&long, 0o600, "https://adp.example", "not a host's name"),
    ] {
        fs::write(&path, token).and_then(|()| fs::set_permissions(&path, PermissionsExt::from_mode(mode))).unwrap();
        let settings = Settings { listen: "127.0.0.1:0".parse().ok(), hosts: vec![host.into()], private: false };
        let error = Console::bind(&settings, folder.path()).err().unwrap();
        assert!(error.contains(cause) && !error.contains(token), "{error}");
    }
}

#[test]
fn a_client_keeps_secrets_off_the_network_and_out_of_its_errors() {
    for (url, token, cause) in [
        ("http://adp.example", "secret", "in the clear"),
        ("https://me:secret@adp.example", "a", "no user or query"),
        ("https://adp.example/?token=secret", "a", "no user or query"),
        ("mailto:secret", "a", "must be http"),
        ("https://adp.example", "secret\nb", "not a token"),
    ] {
        let error = Client::new(url, Some(token), false).err().unwrap();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
    }
    for (url, allows_http) in [("http://adp.example", true), ("http://[::1]:1", false), ("https://adp.example", false)]
    {
        assert!(Client::new(url, Some("secret"), allows_http).is_ok());
    }
}
