//! Parameters in and events back, against a real Yamcs. `tests/yamcs/run` sets it up.

mod server;
mod service;
mod source;

/// Yamcs is slow to start, so one serves all.
#[test]
fn against_a_real_yamcs() {
    let mut yamcs = server::Yamcs::start();
    source::values_come_as_their_channels_read_them(&mut yamcs);
    source::what_cannot_be_read_is_said(&mut yamcs);
    source::a_new_policy_changes_the_subscription(&mut yamcs);
    source::tls_passwords_and_tokens(&mut yamcs);
    service::parameters_come_in_and_alarms_go_back(&mut yamcs);
    source::a_restart_loses_no_event_and_renews_the_subscription(&mut yamcs);
}
