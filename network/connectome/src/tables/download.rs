//! Downloading FlyWire's tables into the cache.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use flate2::write::MultiGzDecoder;
use organism_base::{Context, Error, Result, Watcher, files};
use organism_kernel::Fingerprint;
use ureq::tls::{RootCerts, TlsConfig};

const CODEX: &str = "https://storage.googleapis.com/flywire-data/codex/data/fafb/783";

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
        fetch(&url, &folder.join(name), &|done, total| watcher.progress(&format!("bytes of {name}"), done, total)).with_context(|| {
            format!("cannot download {url}; try again, or get the tables from codex.flywire.ai and give --connectome FOLDER")
        })?;
    }
    Ok(folder)
}

/// The file gets its name only once all of it has passed gzip's own checksum.
#[expect(deprecated, reason = "the data is public, and the other provider is a long C build")]
fn fetch(url: &str, path: &Path, progress: &dyn Fn(u64, u64)) -> Result<()> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::config::Config::builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    let body = config.build().new_agent().get(url).call().map_err(Error::invalid)?.into_body();
    let (total, mut body) = (body.content_length(), body.into_reader());
    files::write_with(path, |file| {
        let whole = "what arrived is not a whole gzip file";
        let (mut check, mut chunk, mut done) =
            (MultiGzDecoder::new(io::sink()), vec![0; 1 << 16], 0);
        while let length @ 1.. = body.read(&mut chunk)? {
            file.write_all(&chunk[..length])?;
            check.write_all(&chunk[..length]).context(whole)?;
            done += length as u64;
            progress(done, total.unwrap_or(done));
        }
        check.finish().map(drop).context(whole)
    })
}
