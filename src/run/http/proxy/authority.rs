//! The certificate authority of one run. Its key stays in memory, and it is installed nowhere.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose, date_time_ymd,
};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::trust::provider;
use crate::base::error::{Context, Result};
use crate::base::scratch::ScratchPath;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    /// Its certificate, for the program to trust.
    file: ScratchPath,
}

/// Valid at any time that `--clock` may set.
fn timeless(names: Vec<String>, common_name: &str) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(names).cannot("make a certificate")?;
    (params.not_before, params.not_after) = (date_time_ymd(1970, 1, 1), date_time_ymd(9999, 12, 31));
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}

fn pem(certificate: &CertificateDer) -> String {
    let lines: String = certificate.chunks(48).map(|line| BASE64.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

impl Authority {
    /// The program may also connect past the proxy, to servers for which it has to trust `others`.
    pub fn new(others: &[CertificateDer]) -> Result<Self> {
        let mut params = timeless(Vec::new(), "tuirec, for one run")?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let key = KeyPair::generate().cannot("make a key")?;
        let issuer = CertifiedIssuer::self_signed(params, key).cannot("make a certificate")?;
        let bundle: String = [issuer.der()].into_iter().chain(others).map(pem).collect();
        let file = ScratchPath::holding("pem", bundle.as_bytes())?;
        Ok(Self { issuer, file })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The TLS settings to answer as `host`, a name or an IP address.
    pub fn server_config(&self, host: &str) -> Result<Arc<ServerConfig>> {
        let mut params = timeless(vec![host.to_owned()], "tuirec")?;
        // Python checks these from 3.13 on.
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate().cannot("make a key")?;
        let certificate = params.signed_by(&key, &self.issuer).cannot("make a certificate")?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .cannot("set up TLS")?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
            .cannot("set up TLS")?;
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        Ok(Arc::new(config))
    }
}
