//! No failed download poisons the cache. The server is this test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::{Desk, gzip, reply};
use crate::tables::{NAMES, tables, text};

#[test]
fn failed_downloads_leave_nothing_and_a_good_one_is_made_once() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        for (request, stream) in listener.incoming().take(4 + NAMES.len()).enumerate() {
            let mut stream = stream.unwrap();
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let which = NAMES
                .iter()
                .position(|name| head[0].contains(&format!("/{name}.csv.gz ")))
                .unwrap();
            let whole = gzip(text(&tables()[which], ",", "\n").as_bytes());
            let (status, length, body) = match request {
                0 => ("200 OK", Some(whole.len()), &whole[..100]),
                1 => ("200 OK", None, &whole[..100]),
                2 => ("200 OK", None, &b"<html>Please sign in to this network</html>"[..]),
                3 => ("404 Not Found", Some(0), &[][..]),
                _ => ("200 OK", Some(whole.len()), &whole[..]),
            };
            let length =
                length.map_or(String::new(), |length| format!("Content-Length: {length}\r\n"));
            stream
                .write_all(
                    &[
                        format!("HTTP/1.1 {status}\r\nConnection: close\r\n{length}\r\n")
                            .as_bytes(),
                        body,
                    ]
                    .concat(),
                )
                .unwrap();
        }
    });

    let desk = Desk::new();
    let attempt = || {
        let mut command = desk.command("connectome info --connectome flywire");
        command.env("ORGANISM_FLYWIRE_URL", &address).env("NO_PROXY", "127.0.0.1").output().unwrap()
    };
    for _ in 0..4 {
        assert!(reply(2, attempt())["error"].as_str().unwrap().contains("cannot download"));
        assert_eq!(std::fs::read_dir(desk.path("cache/flywire-783")).unwrap().count(), 0);
    }
    let output = attempt();
    assert!(String::from_utf8_lossy(&output.stderr).contains("CC BY-NC"));
    let first = reply(0, output);
    assert!(first["neurons"] == 60 && first["connectome"]["files"][0]["known_edition"] == false);
    server.join().unwrap();
    assert_eq!(reply(0, attempt()), first);
}
