//! No failed download poisons the cache. The server is this test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Output;
use std::thread::JoinHandle;

use crate::support::{Desk, gzip, reply};
use crate::tables::{NAMES, tables, text};

#[derive(Clone, Copy)]
enum Answer {
    Whole,
    CutShort,
    CutShortWithNoLength,
    Empty,
    WebPage,
    Status(&'static str),
}

/// Gives these answers in turn, and at the end the first line of each request.
fn serve(answers: Vec<Answer>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let respond = move |answer: Answer| {
        let mut stream = listener.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let which = NAMES.iter().position(|name| head[0].contains(&format!("/{name}.csv.gz ")));
        let whole = gzip(text(&tables()[which.unwrap()], ",", "\n").as_bytes());
        let (status, length, body) = match answer {
            Answer::Whole => ("200 OK", Some(whole.len()), &whole[..]),
            Answer::CutShort => ("200 OK", Some(whole.len()), &whole[..100]),
            Answer::CutShortWithNoLength => ("200 OK", None, &whole[..100]),
            Answer::Empty => ("200 OK", None, &[][..]),
            Answer::WebPage => ("200 OK", None, &b"<html>Please sign in</html>"[..]),
            Answer::Status(status) => (status, Some(0), &[][..]),
        };
        let length = length.map_or(String::new(), |length| format!("Content-Length: {length}\r\n"));
        let opening = format!("HTTP/1.1 {status}\r\nConnection: close\r\n{length}\r\n");
        stream.write_all(&[opening.as_bytes(), body].concat()).unwrap();
        head[0].clone()
    };
    (address, std::thread::spawn(move || answers.into_iter().map(respond).collect()))
}

fn download(desk: &Desk, address: &str, proxies: &[(&str, &str)]) -> Output {
    let mut command = desk.command("connectome info --connectome flywire");
    command.env_clear().env("ORGANISM_CACHE", desk.path("cache"));
    command.env("ORGANISM_FLYWIRE_URL", address).envs(proxies.iter().copied()).output().unwrap()
}

#[test]
fn failed_downloads_leave_nothing_and_a_good_one_is_made_once() {
    use Answer::*;
    let desk = Desk::new();
    let failures = [vec![CutShort, CutShortWithNoLength, WebPage], vec![Status("404 Not Found")]];
    for answers in failures {
        let (address, server) = serve(answers);
        let error = reply(2, download(&desk, &address, &[]))["error"].clone();
        assert!(error.as_str().unwrap().contains("cannot download"));
        assert_eq!(std::fs::read_dir(desk.path("cache/flywire-783")).unwrap().count(), 0);
        server.join().unwrap();
    }
    let (address, server) = serve(vec![Status("503 Busy"), Whole, Empty, Whole, Whole, Whole]);
    let output = download(&desk, &address, &[]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("CC BY-NC"));
    let first = reply(0, output);
    assert!(first["neurons"] == 60 && first["connectome"]["files"][0]["known_edition"] == false);
    server.join().unwrap();
    assert_eq!(reply(0, download(&desk, &address, &[])), first);
}

#[test]
fn the_schemes_own_proxy_comes_before_all_proxy_and_no_proxy_before_both() {
    // One server plays every part. It is asked for a whole address only as an HTTP proxy.
    for (no_proxy, asked) in [("", "GET http://"), ("127.0.0.1", "GET /")] {
        let (address, server) = serve(vec![Answer::Whole; NAMES.len()]);
        let socks = address.replace("http", "socks5");
        let proxies = [("ALL_PROXY", &*socks), ("HTTP_PROXY", &address), ("NO_PROXY", no_proxy)];
        reply(0, download(&Desk::new(), &address, &proxies));
        assert!(server.join().unwrap().iter().all(|request| request.starts_with(asked)));
    }
}
