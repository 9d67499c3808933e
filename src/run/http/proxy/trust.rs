//! Which servers the proxy trusts: those that the system, or the program without tuirec, would.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::base::error::{Context, Result};

/// Each names a file of certificates that some clients trust.
#[rustfmt::skip]
pub const CA_VARIABLES: [&str; 9] = [
    "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO", "PIP_CERT", "DENO_CERT",
];

/// It is named, since a program that uses tuirec as a library may build rustls with another one too.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, and needs only a C compiler to build")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The certificates that the variables name, and if `with_system` also the system's.
pub fn trusted(
    setting: &impl Fn(&str) -> Option<OsString>,
    with_system: bool,
) -> Vec<CertificateDer<'static>> {
    let mut trusted = if with_system { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
    for file in BTreeSet::from_iter(CA_VARIABLES.into_iter().filter_map(setting)) {
        trusted.extend(rustls_native_certs::load_certs_from_paths(Some(Path::new(&file)), None).certs);
    }
    trusted.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
    trusted.dedup();
    trusted
}

pub fn client_config(trusted: Vec<CertificateDer<'static>>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let algorithms = provider().signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider());
    let builder = builder.with_safe_default_protocol_versions().cannot("set up TLS")?;
    let verifier = Arc::new(Verifier { roots, trusted, algorithms });
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

/// rustls's checks, with one more case that OpenSSL and Go accept: a server that shows the very
/// certificate that is trusted, though it is marked as an authority's. `openssl req -x509` makes such.
#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _stapled_status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let algorithms = self.algorithms.all;
        match rustls::client::verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            algorithms,
        ) {
            // Its dates are checked before its mark, and have errors of their own.
            Err(Error::InvalidCertificate(CertificateError::Other(_)))
                if self.trusted.contains(certificate) => {}
            checked => checked?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
