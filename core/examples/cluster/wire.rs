//! The transport: one TCP port for peers and clients. It has no authentication, so keep it on loopback.
//!
//! A peer sends the line `peer`, and then packets, each after its length. A client sends one line and gets one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::Result;

/// How many packets may wait for one peer. Raft makes up for those that are dropped.
const QUEUE: usize = 256;
const LONGEST_LINE: u64 = 1 << 20;

pub enum Arrival {
    Packet(Vec<u8>),
    Request(String, Sender<String>),
}

pub struct Wire {
    arrivals: Receiver<Arrival>,
    peers: BTreeMap<String, SyncSender<Vec<u8>>>,
}

impl Wire {
    /// How long a client waits for an answer.
    pub const PATIENCE: Duration = Duration::from_secs(2);

    pub fn listen(address: &str) -> Result<Self> {
        let (listener, (inbox, arrivals)) = (TcpListener::bind(address)?, channel());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let inbox = inbox.clone();
                thread::spawn(move || read(stream, &inbox));
            }
        });
        Ok(Self { arrivals, peers: BTreeMap::new() })
    }

    /// What arrives next, unless the deadline comes first.
    pub fn next_before(&self, deadline: Instant) -> Option<Arrival> {
        self.arrivals.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()
    }

    /// It never waits: each peer has a thread of its own.
    pub fn send(&mut self, address: &str, packet: Vec<u8>) {
        let peer = self.peers.entry(address.into()).or_insert_with_key(|address| {
            let (address, (queue, packets)) = (address.clone(), sync_channel(QUEUE));
            thread::spawn(move || {
                while let Ok(first) = packets.recv() {
                    let _ = write(&address, [first].into_iter().chain(&packets));
                }
            });
            queue
        });
        let _ = peer.try_send(packet);
    }
}

fn write(address: &str, packets: impl Iterator<Item = Vec<u8>>) -> Result<()> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    stream.write_all(b"peer\n")?;
    for packet in packets {
        stream.write_all(&[&u32::try_from(packet.len())?.to_be_bytes(), packet.as_slice()].concat())?;
    }
    Ok(())
}

fn read(stream: TcpStream, inbox: &Sender<Arrival>) -> Result<()> {
    let (mut input, mut line) = (BufReader::new(&stream), String::new());
    input.by_ref().take(LONGEST_LINE).read_line(&mut line)?;
    if line == "peer\n" {
        return read_packets(input, inbox);
    }
    let (client, answer) = channel();
    inbox.send(Arrival::Request(line.trim().into(), client))?;
    let answer = answer.recv_timeout(Wire::PATIENCE).unwrap_or_else(|_| "error: it was not applied in time".into());
    Ok(writeln!(&stream, "{answer}")?)
}

fn read_packets(mut input: impl Read, inbox: &Sender<Arrival>) -> Result<()> {
    loop {
        let (mut length, mut packet) = ([0; 4], Vec::new());
        input.read_exact(&mut length)?;
        let length = u64::from(u32::from_be_bytes(length));
        if input.by_ref().take(length).read_to_end(&mut packet)? as u64 == length {
            inbox.send(Arrival::Packet(packet))?;
        }
    }
}

/// Sends a client's request, and gives the answer.
pub fn ask(address: &str, request: &str) -> Result<String> {
    let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
    writeln!(stream, "{request}")?;
    stream.read_to_string(&mut answer)?;
    match answer.strip_suffix('\n').ok_or("the member hung up")? {
        error if error.starts_with("error: ") => Err(error.into()),
        answer => Ok(answer.into()),
    }
}
