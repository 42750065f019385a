//! The keys, certificates and token of one sandbox. All are new each time.

use std::error::Error;
use std::path::Path;
use std::{fs, io};

use base64::prelude::*;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

pub const KUBECONFIG: &str = "kubeconfig";
pub const AUTHORITY: &str = "ca.crt";
pub const SERVER_CERTIFICATE: &str = "server.crt";
pub const SERVER_KEY: &str = "server.key";
pub const SIGNING_KEY: &str = "accounts.key";
pub const VERIFYING_KEY: &str = "accounts.pub";
pub const TOKENS: &str = "tokens.csv";

/// What a client needs.
pub struct Credentials {
    /// The certificate authority, as PEM.
    pub authority: String,
    /// The administrator's bearer token.
    pub token: String,
}

impl Credentials {
    /// Writes what the servers need to `folder`. The keys are ECDSA, since RSA keys are slow to make.
    pub fn generate(folder: &Path) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "deployer sandbox");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let (server_key, signing_key) = (KeyPair::generate()?, KeyPair::generate()?);
        let server = CertificateParams::new(["127.0.0.1".to_owned()])?.signed_by(&server_key, &authority)?;
        let mut token = [0; 24];
        aws_lc_rs::rand::fill(&mut token)?;
        let token = BASE64_URL_SAFE.encode(token);

        for (file, content) in [
            (AUTHORITY, authority.pem()),
            (SERVER_CERTIFICATE, server.pem()),
            (SERVER_KEY, server_key.serialize_pem()),
            (SIGNING_KEY, signing_key.serialize_pem()),
            (VERIFYING_KEY, signing_key.public_key_pem()),
            (TOKENS, format!("{token},admin,admin,system:masters\n")),
        ] {
            fs::write(folder.join(file), content)?;
        }
        Ok(Self { authority: authority.pem(), token })
    }

    pub fn write_kubeconfig(&self, folder: &Path, server: &str) -> io::Result<()> {
        let cluster = json!({"server": server, "certificate-authority-data": BASE64_STANDARD.encode(&self.authority)});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}],
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
        });
        let mut options = fs::OpenOptions::new();
        // Helm warns of a kubeconfig that others can read.
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(folder.join(KUBECONFIG))?;
        Ok(serde_json::to_writer_pretty(io::BufWriter::new(file), &kubeconfig)?)
    }
}
