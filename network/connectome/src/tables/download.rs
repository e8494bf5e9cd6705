//! Downloading FlyWire's tables into the cache.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use flate2::write::MultiGzDecoder;
use organism_base::{Context, Error, ErrorKind, Result, Watcher, ensure, files};
use organism_kernel::Fingerprint;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

const CODEX: &str = "https://storage.googleapis.com/flywire-data/codex/data/fafb/783";

/// How long a server may say nothing. One that is only slow may take as long as it needs.
const SILENCE: Duration = Duration::from_secs(30);
/// Before the second and the third try.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// Codex refreshes its files in place, so another hash is worth a mention and no more.
const EDITIONS: [(&str, &str); 4] = [
    ("connections.csv.gz", "d49dd692e59e153aa3c83f5257bfc0eff51247b86d7bb183386c6d1622c70fc9"),
    ("neurons.csv.gz", "6a6b3759e635f0f35a677d169052362131ec61d95f55919298b55c43fce4e719"),
    ("classification.csv.gz", "e946b552f4056dfc977707be0674609832c3f64332a22d69dc0d9615e7aae663"),
    (
        "consolidated_cell_types.csv.gz",
        "8aba246d71dc40361677493629972ce3883048c3d02010adc42bda22962a1a2d",
    ),
];

/// What users of FlyWire's tables must be told.
pub const FLYWIRE_TERMS: &str = "\
FlyWire FAFB v783 is the work of the FlyWire Consortium, under CC BY-NC 4.0 (no commercial use).
Cite Dorkenwald et al. 2024 (doi:10.1038/s41586-024-07558-y), Schlegel et al. 2024
(doi:10.1038/s41586-024-07686-5) and Matsliah et al. 2024 (doi:10.1038/s41586-024-07981-1).";

pub fn is_known_edition(file: Fingerprint) -> bool {
    EDITIONS.iter().any(|edition| edition.1 == file.to_string())
}

/// The folder of the four tables, fetched from Codex or `$ORGANISM_FLYWIRE_URL` if need be.
pub fn fetch_flywire(watcher: &dyn Watcher) -> Result<PathBuf> {
    watcher.note(FLYWIRE_TERMS);
    let folder = files::cache_folder()?.join("flywire-783");
    let base = std::env::var("ORGANISM_FLYWIRE_URL").unwrap_or(CODEX.into());
    files::create_folder(&folder)?;
    for (name, _) in EDITIONS.iter().filter(|(name, _)| !folder.join(name).exists()) {
        let url = format!("{}/{name}", base.trim_end_matches('/'));
        let download =
            || fetch(&agent(proxy_for(&url)?, SILENCE), &url, &folder.join(name), watcher);
        download().with_context(|| {
            format!("cannot download {url}; try again, or get the tables from codex.flywire.ai and give --connectome FOLDER")
        })?;
    }
    Ok(folder)
}

/// The proxy that curl would use: the one for the address's scheme, and failing that `ALL_PROXY`.
/// ureq's own choice is the other way about, and ignores the scheme.
fn proxy_for(url: &str) -> Result<Option<Proxy>> {
    let address: Uri = url.parse().context("it is not a web address")?;
    // ureq reads NO_PROXY only along with a proxy of its own choice.
    if Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(&address)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", address.scheme_str().unwrap_or("http"));
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let set = names.iter().find_map(|name| {
        std::env::var(name).ok().filter(|value| !value.is_empty()).map(|value| (name, value))
    });
    set.map(|(name, value)| Proxy::new(&value).context(name)).transpose()
}

#[expect(deprecated, reason = "the data is public, and the other provider is a long C build")]
fn agent(proxy: Option<Proxy>, silence: Duration) -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::config::Config::builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .timeout_resolve(Some(silence))
        .timeout_connect(Some(silence))
        .timeout_per_write(Some(silence))
        .timeout_per_read(Some(silence));
    config.build().new_agent()
}

/// Tries again after any failure that may pass.
fn fetch(agent: &Agent, url: &str, path: &Path, watcher: &dyn Watcher) -> Result<()> {
    let mut pauses = PAUSES.into_iter();
    loop {
        let answer = agent.get(url).call();
        let is_refused = matches!(answer, Err(ureq::Error::StatusCode(code @ 400..500)) if ![408, 429].contains(&code));
        let saved = answer
            .map_err(Error::invalid)
            .and_then(|answer| save(answer.into_body(), path, watcher));
        match (saved, pauses.next()) {
            (Err(error), Some(pause)) if !is_refused && !watcher.wants_stop() => {
                watcher.note(&format!("{url}: {error}; trying again"));
                std::thread::sleep(pause);
            }
            (saved, _) => return saved,
        }
    }
}

/// The file gets its name only once all of it has passed gzip's own checksum.
fn save(body: ureq::Body, path: &Path, watcher: &dyn Watcher) -> Result<()> {
    let units = format!("bytes of {}", path.file_name().unwrap_or_default().display());
    let (total, mut body) = (body.content_length(), body.into_reader());
    files::write_with(path, |file| {
        let whole = "what arrived is not a whole gzip file";
        let (mut check, mut chunk, mut done) =
            (MultiGzDecoder::new(io::sink()), vec![0; 1 << 16], 0);
        while let length @ 1.. = body.read(&mut chunk).map_err(Error::invalid)? {
            file.write_all(&chunk[..length])?;
            check.write_all(&chunk[..length]).context(whole)?;
            done += length as u64;
            watcher.progress(&units, done, total.unwrap_or(done));
            ensure!(
                !watcher.wants_stop(),
                Error::new(ErrorKind::Interrupted, "it was interrupted")
            );
        }
        check.finish().map(drop).context(whole)
    })
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_server_that_falls_silent_is_tried_three_times_and_then_given_up() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/table", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            ["", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n", "HTTP/1.1 2"].map(|said| {
                let mut stream = listener.accept().unwrap().0;
                stream.write_all(said.as_bytes()).unwrap();
                stream
            })
        });
        let (folder, agent) =
            (tempfile::tempdir().unwrap(), agent(None, Duration::from_millis(300)));
        let error = fetch(&agent, &url, &folder.path().join("table"), &()).unwrap_err();
        assert!(error.to_string().contains("timeout"), "{error}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        server.join().unwrap();
    }
}
