use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};

use adp_sources::{Framing, News};

use crate::{Heard, packet, setup};

/// Listens on a port that was free a moment ago.
fn listen(scheme: &str, framing: Framing) -> (Heard, SocketAddr) {
    let tries = (0..20).filter_map(|_| {
        let place = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        Some((Heard::start(&format!("{scheme}://{place}"), setup(framing, None)).ok()?, place))
    });
    tries.into_iter().next().unwrap()
}

fn sender(place: SocketAddr) -> impl Fn(&[u8]) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    move |bytes| assert_eq!(socket.send_to(bytes, place).unwrap(), bytes.len())
}

#[test]
fn a_port_in_use_is_an_error() {
    for scheme in ["udp", "tcp"] {
        let (_heard, place) = listen(scheme, Framing::Lines);
        let error = Heard::start(&format!("{scheme}:{place}"), setup(Framing::Lines, None)).err().unwrap();
        assert!(error.starts_with(&format!("{scheme}://{place}: cannot listen")), "{error}");
    }
}

#[test]
fn datagrams_that_wait_are_joined_and_bad_ones_are_counted() {
    let (heard, place) = listen("udp", Framing::Lines);
    let send = sender(place);
    send(b"{\"a\":1}");
    (0..25).for_each(|_| send(b"\xff\xfe\n"));
    send(b"");
    send(b"{\"a\":2}\r\n{\"a\":3}\r\n");
    (0..5).for_each(|_| heard.complains("was dropped: it is not UTF-8"));
    assert_eq!(heard.arrival().bytes, b"{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n");
    heard.complains("20 more in 10 s");
}

#[test]
fn a_datagram_must_be_whole_packets() {
    let (heard, place) = listen("udp", Framing::Packets { prefix: 2 });
    let (send, good) = (sender(place), packet(2, 9).repeat(2));
    send(&good[..20]);
    send(b"not a packet");
    send(&good);
    heard.complains("the packet at byte 17 of its 20 is cut short");
    heard.complains("no space packet starts at byte 0");
    heard.gives(good);
}

#[test]
#[cfg(target_os = "linux")]
fn what_the_system_drops_is_counted() {
    let (heard, place) = listen("udp", Framing::Packets { prefix: 0 });
    let (send, datagram, mut accounted) = (sender(place), packet(0, 60_000), 0);
    (0..1000).for_each(|_| send(&datagram));
    while accounted < 1000 {
        accounted += match heard.said() {
            News::Data(arrival) => arrival.bytes.len() / datagram.len(),
            News::Fault(what) => what.split(' ').find_map(|word| word.parse::<usize>().ok()).unwrap(),
            other => panic!("{other:?}"),
        };
    }
    assert_eq!(accounted, 1000);
}

#[test]
fn each_sender_is_divided_on_its_own() {
    let (heard, place) = listen("tcp", Framing::Lines);
    let [mut one, mut other] = [(); 2].map(|()| TcpStream::connect(place).unwrap());
    one.write_all(b"first\r\nha\xc2").unwrap();
    heard.gives("first\n");
    other.write_all(b"\xff\nsecond\n3,1").unwrap();
    heard.complains("not UTF-8");
    heard.gives("second\n");
    drop(other);
    heard.complains("its last 3 bytes were dropped");
    one.write_all(b"\xb5lf\n").unwrap();
    heard.gives("haµlf\n");
    let writer = std::thread::spawn(move || one.write_all(&[&vec![b'x'; 3 << 20][..], b"\n{\"a\":1}"].concat()));
    heard.complains("more than 1 MiB");
    heard.gives("{\"a\":1}\n");
    writer.join().unwrap().unwrap();
}

#[test]
fn garbage_ends_only_its_own_connection() {
    let (heard, place) = listen("tcp", Framing::Packets { prefix: 0 });
    let ([mut good, mut bad], whole) = ([(); 2].map(|()| TcpStream::connect(place).unwrap()), packet(0, 500));
    good.write_all(&whole[..3]).unwrap();
    bad.write_all(&[&whole[..], b"GET / HTTP/1.1\r\n"].concat()).unwrap();
    heard.gives(&whole);
    heard.complains("not a space packet");
    good.write_all(&whole[3..]).unwrap();
    heard.gives(&whole);
}

#[test]
fn senders_are_bounded() {
    let (heard, place) = listen("tcp", Framing::Lines);
    let mut senders: Vec<_> = (0..65).map(|_| TcpStream::connect(place).unwrap()).collect();
    heard.complains("64 senders are connected");
    assert_eq!(senders[64].read(&mut [0]).unwrap(), 0);
    senders[63].write_all(b"heard\n").unwrap();
    heard.gives("heard\n");
}

#[test]
fn a_connection_is_made_again_and_starts_clean() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp-connect://{}", listener.local_addr().unwrap());
    let heard = Heard::start(&address, setup(Framing::Lines, None)).unwrap();
    listener.accept().unwrap().0.write_all(b"1,1\n2,").unwrap();
    heard.gives("1,1\n");
    heard.complains("last 2 bytes");
    heard.is_down("closed the connection");
    listener.accept().unwrap().0.write_all(b"3,3\n").unwrap();
    heard.gives("3,3\n");
}

#[test]
fn a_yamcs_that_never_answers_is_down_and_its_events_are_bounded() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("yamcs://{}/sat", silent.local_addr().unwrap());
    let heard = Heard::start(&address, setup(Framing::Lines, None)).unwrap();
    (0..1500).for_each(|_| heard.source.tell(r#"{"monitor":"low","kind":"alarm","to":"warning"}"#));
    let mut expected = vec!["Down(\"cannot connect: the server does not answer", "since 1000 were waiting"];
    while !expected.is_empty() {
        let news = format!("{:?}", heard.next());
        assert!(!news.starts_with("Up"));
        expected.retain(|words| !news.contains(words));
    }
}
