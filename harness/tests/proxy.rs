//! The proxy network, with the test at both ends of its connections.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::rc::Rc;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use usurp::network::proxy::ProxyNetwork;
use usurp::target::{Addressing, Member, Route};
use usurp_checker::EndPoint;
use usurp_workloads::{CutMode, Impairment, Link};

const A: EndPoint = EndPoint(0);
const B: EndPoint = EndPoint(1);
/// Its link to B is never cut.
const WITNESS: EndPoint = EndPoint(2);

struct Bench {
    network: ProxyNetwork,
    /// B's port.
    listener: TcpListener,
    complaints: Rc<RefCell<Vec<String>>>,
}

fn on_bench(addressing: Addressing, test: impl AsyncFnOnce(&Bench)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let members = ["a", "b", "c"].map(|name| Member {
            name: name.into(),
            ports: [("peer".to_owned(), Route::Proxied)].into(),
        });
        let complaints = Rc::<RefCell<Vec<String>>>::default();
        let heard = complaints.clone();
        let complain = move |message| heard.borrow_mut().push(message);
        let network =
            ProxyNetwork::new(&members, addressing, None, Rc::default(), complain).await.unwrap();
        let listener = TcpListener::bind(network.addresses.listen(B, 0)).await.unwrap();
        let bench = Bench { network, listener, complaints };
        tokio::time::timeout(Duration::from_secs(60), test(&bench)).await.expect("the test hung");
        assert_eq!(bench.complaints.take(), [""; 0]);
    });
}

impl Bench {
    async fn dial(&self, from: EndPoint) -> TcpStream {
        TcpStream::connect(self.network.addresses.dial(from, B, 0)).await.unwrap()
    }

    async fn connect(&self, from: EndPoint) -> [TcpStream; 2] {
        [self.dial(from).await, self.listener.accept().await.unwrap().0]
    }

    fn set(&self, link: (EndPoint, EndPoint), cut: Option<CutMode>) {
        self.put(link, Link { cut, ..Link::default() });
    }

    fn put(&self, at: (EndPoint, EndPoint), link: Link) {
        let mut links = self.network.links();
        links[at] = link;
        self.network.set_links(links);
    }

    /// Returns once the proxy has dealt with all that reached it earlier. It also shows that no
    /// other connection was waiting at B, since that one would be accepted in the witness's place.
    async fn settle(&self) {
        let [mut near, mut far] = self.connect(WITNESS).await;
        for _ in 0..2 {
            near.write_u8(42).await.unwrap();
            assert_eq!(far.read_u8().await.unwrap(), 42);
            std::mem::swap(&mut near, &mut far);
        }
    }

    async fn assert_silent(&self, stream: &TcpStream) {
        self.settle().await;
        assert_eq!(
            stream.try_read(&mut [0]).map_err(|error| error.kind()),
            Err(ErrorKind::WouldBlock)
        );
    }
}

/// A stream in which any slip shows.
fn pattern(from: usize, length: usize) -> &'static [u8] {
    const PERIOD: usize = 65_521;
    static BYTES: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
        (0..1 << 21).map(|at| ((at % PERIOD * 31) ^ (at % PERIOD / 256)) as u8).collect()
    });
    &BYTES[from % PERIOD..][..length]
}

#[derive(Default)]
struct Transfer {
    sent: usize,
    received: usize,
    /// How much had been sent when the link was cut.
    cut_at: Option<usize>,
}

impl Transfer {
    fn send(&mut self, from: &TcpStream, length: usize) -> usize {
        let written = from.try_write(pattern(self.sent, length)).unwrap_or(0);
        self.sent += written;
        written
    }

    fn receive(&mut self, at: &TcpStream) {
        let mut buffer = vec![0; 1 << 18];
        while let Ok(count @ 1..) = at.try_read(&mut buffer) {
            assert!(
                buffer[..count] == *pattern(self.received, count),
                "not a prefix of what was sent"
            );
            self.received += count;
        }
        assert!(self.received <= self.cut_at.unwrap_or(self.sent), "bytes crossed a cut");
    }

    async fn receive_all(&mut self, at: &TcpStream) {
        while self.received < self.sent {
            at.readable().await.unwrap();
            self.receive(at);
        }
    }
}

#[derive(Clone, Debug)]
enum Move {
    Send(usize),
    Receive,
    Cut,
    Heal,
    Delay,
}

fn moves() -> impl Strategy<Value = Vec<(usize, Move)>> {
    let one = prop_oneof![
        2 => (1..100usize).prop_map(Move::Send),
        2 => (1..1_000_000usize).prop_map(Move::Send),
        2 => Just(Move::Receive),
        2 => Just(Move::Cut),
        1 => Just(Move::Heal),
        1 => Just(Move::Delay),
    ];
    prop::collection::vec((0..2usize, one), 1..40)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_arrives_is_a_prefix_of_what_was_sent_and_nothing_crosses_a_cut(moves in moves()) {
        on_bench(Addressing::PerLink, async |bench| {
            let (ends, links) = (bench.connect(A).await, [(A, B), (B, A)]);
            let mut transfers: [Transfer; 2] = Default::default();
            for (side, action) in moves {
                let transfer = &mut transfers[side];
                match action {
                    Move::Send(length) => drop(transfer.send(&ends[side], length)),
                    Move::Receive => {
                        bench.settle().await;
                        transfer.receive(&ends[1 - side]);
                    }
                    Move::Cut => {
                        bench.set(links[side], Some(CutMode::Hold));
                        transfer.cut_at.get_or_insert(transfer.sent);
                    }
                    Move::Heal | Move::Delay => {
                        let delay = matches!(action, Move::Delay).then(|| "0ms-2ms".parse().unwrap());
                        bench.put(links[side], Link { cut: None, impairment: Impairment { delay, ..Impairment::default() } });
                        transfer.cut_at = None;
                    }
                }
            }
            for (side, mut transfer) in transfers.into_iter().enumerate() {
                bench.set(links[side], None);
                transfer.cut_at = None;
                transfer.receive_all(&ends[1 - side]).await;
            }
        });
    }
}

#[test]
fn a_cut_pushes_back_on_the_sender_and_a_heal_delivers_it_all() {
    on_bench(Addressing::PerLink, async |bench| {
        let [near, far] = bench.connect(A).await;
        let mut transfer = Transfer::default();
        // First against a receiver that does not read, then against the cut too.
        for cut in [None, Some(CutMode::Hold)] {
            bench.set((A, B), cut);
            while transfer.send(&near, 1 << 20) > 0 {
                assert!(transfer.sent < 200 << 20, "the buffers have no bound");
                bench.settle().await;
            }
        }
        bench.set((A, B), None);
        transfer.receive_all(&far).await;
    });
}

#[test]
fn a_cut_goes_by_the_direction_of_the_bytes() {
    on_bench(Addressing::PerLink, async |bench| {
        bench.set((B, A), Some(CutMode::Hold));
        let [mut near, mut far] = bench.connect(A).await;
        far.write_u8(2).await.unwrap();
        near.write_u8(1).await.unwrap();
        assert_eq!(far.read_u8().await.unwrap(), 1);
        bench.assert_silent(&near).await;
    });
}

#[test]
fn a_connection_dialled_across_a_cut_arrives_on_repair() {
    on_bench(Addressing::PerLink, async |bench| {
        bench.set((A, B), Some(CutMode::Hold));
        bench.dial(A).await.write_u8(7).await.unwrap();
        bench.settle().await;
        bench.set((A, B), None);
        let mut bytes = Vec::new();
        bench.listener.accept().await.unwrap().0.read_to_end(&mut bytes).await.unwrap();
        assert_eq!(bytes, [7]);
    });
}

#[test]
fn a_half_close_waits_for_the_repair_and_leaves_the_other_way_open() {
    on_bench(Addressing::PerLink, async |bench| {
        let [mut near, mut far] = bench.connect(A).await;
        bench.set((A, B), Some(CutMode::Hold));
        near.write_u8(1).await.unwrap();
        near.shutdown().await.unwrap();
        bench.assert_silent(&far).await;
        bench.set((A, B), None);
        assert_eq!(far.read_u8().await.unwrap(), 1);
        assert_eq!(far.read(&mut [0]).await.unwrap(), 0);
        far.write_u8(2).await.unwrap();
        assert_eq!(near.read_u8().await.unwrap(), 2);
    });
}

#[test]
fn a_reset_waits_for_the_repair_and_follows_the_held_bytes() {
    for far_keeps_writing in [false, true] {
        on_bench(Addressing::PerLink, async |bench| {
            let [mut near, mut far] = bench.connect(A).await;
            bench.set((A, B), Some(CutMode::Hold));
            near.write_u8(1).await.unwrap();
            near.set_zero_linger().unwrap();
            drop(near);
            if far_keeps_writing {
                far.write_u8(2).await.unwrap();
            }
            bench.assert_silent(&far).await;
            bench.set((A, B), None);
            assert_eq!(far.read_u8().await.unwrap(), 1);
            assert_eq!(far.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        });
    }
}

#[test]
fn a_cut_that_resets_ends_the_connection_even_if_it_is_repaired_at_once() {
    on_bench(Addressing::PerLink, async |bench| {
        let ends = bench.connect(A).await;
        bench.set((A, B), Some(CutMode::Reset));
        bench.set((A, B), None);
        for mut end in ends {
            assert_eq!(end.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        }
    });
}

#[test]
fn a_slow_link_is_never_faster_than_it_says() {
    on_bench(Addressing::PerLink, async |bench| {
        let [mut near, mut far] = bench.connect(A).await;
        let (delay, bandwidth) = ("20ms".parse().ok(), "100kB/s".parse().ok());
        bench.put(
            (A, B),
            Link {
                cut: None,
                impairment: Impairment { delay, bandwidth, ..Impairment::default() },
            },
        );
        let began = Instant::now();
        near.write_all(&[0; 5000]).await.unwrap();
        far.read_exact(&mut [0; 5000]).await.unwrap();
        assert!(began.elapsed() >= Duration::from_millis(70));
    });
}

#[test]
fn a_connection_from_nobody_is_slowed_if_all_are_and_otherwise_reset_aloud() {
    on_bench(Addressing::Shared, async |bench| {
        let [mut near, mut far] = bench.connect(A).await;
        let impairment = Impairment { delay: "20ms".parse().ok(), ..Impairment::default() };
        for peer in [A, WITNESS] {
            bench.put((peer, B), Link { cut: None, impairment });
        }
        let began = Instant::now();
        near.write_u8(1).await.unwrap();
        assert_eq!(far.read_u8().await.unwrap(), 1);
        assert!(began.elapsed() >= Duration::from_millis(20));
        bench.set((WITNESS, B), None);
        assert_eq!(far.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        assert!(bench.complaints.take()[0].contains("source could not be found"));
    });
}

#[test]
fn a_connection_from_nobody_is_carried_until_a_cut_and_then_reset_aloud() {
    on_bench(Addressing::Shared, async |bench| {
        let [mut near, mut far] = bench.connect(A).await;
        near.write_u8(1).await.unwrap();
        assert_eq!(far.read_u8().await.unwrap(), 1);
        bench.set((WITNESS, B), Some(CutMode::Hold));
        assert_eq!(far.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        assert!(bench.complaints.take()[0].contains("source could not be found"));
    });
}
