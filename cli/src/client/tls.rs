//! TLS as etcdctl has it, and what to do about each of its failures.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use raft_roster::inspect::{Certificate, CertificateKind};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    AlertDescription as Alert, CertificateError, ClientConfig, DigitallySignedStruct, InconsistentKeys, RootCertStore,
    SignatureScheme,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::Error;
use super::validity::{Validity, as_of_now};

/// etcdctl's options for TLS.
#[derive(Clone, Debug, Default)]
pub struct TlsOptions {
    /// The certificates to trust, of which any may be an intermediate. Without it, the system's are trusted.
    pub cacert: Option<PathBuf>,
    /// The client certificate.
    pub cert: Option<PathBuf>,
    /// Its key, if that is not in the same file.
    pub key: Option<PathBuf>,
    /// Whether to trust any server.
    pub insecure_skip_tls_verify: bool,
}

impl TlsOptions {
    pub(crate) fn is_given(&self) -> bool {
        self.cacert.is_some() || self.cert.is_some() || self.insecure_skip_tls_verify
    }

    pub(super) fn load(&self) -> Result<Tls, Error> {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds in seconds and links statically"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Arc::new(self.verifier(&provider)?);
        let identity = self.identity(&provider)?;
        let own = identity.as_ref().and_then(|identity| Validity::of(identity.cert.first()?));
        // While a CA is being replaced the file has the old one too, which may then run out.
        let authority = verifier.trusted.iter().filter_map(|trusted| Validity::of(trusted)).max();
        let files = [(&self.cert, CertificateKind::Client, own), (&self.cacert, CertificateKind::Authority, authority)];
        let files = files.into_iter().filter_map(|(path, kind, validity)| Some((path.clone()?, kind, validity?)));
        let files = files.collect();
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(invalid)?.dangerous().with_custom_certificate_verifier(verifier);
        let config = Arc::new(match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        });
        Ok(Tls { config, files })
    }

    fn verifier(&self, provider: &CryptoProvider) -> Result<Verifier, Error> {
        let trusted = match &self.cacert {
            Some(path) => certificates(path)?,
            None if self.insecure_skip_tls_verify => Vec::new(),
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        if let Some(path) = self.cacert.as_ref().filter(|_| roots.is_empty()) {
            return Err(invalid(format!("no CA certificate can be read from '{}'", path.display())));
        }
        let algorithms = provider.signature_verification_algorithms;
        Ok(Verifier { trusts_all: self.insecure_skip_tls_verify, trusted, roots, algorithms })
    }

    fn identity(&self, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, Error> {
        let Some(cert) = &self.cert else {
            return self.key.as_ref().map_or(Ok(None), |_| Err(invalid("a key was given without its certificate")));
        };
        let (chain, path) = (certificates(cert)?, self.key.as_ref().unwrap_or(cert));
        let pem = read(path)?;
        if String::from_utf8_lossy(&pem).contains("ENCRYPTED") {
            return Err(invalid(format!(
                "the key in '{}' is encrypted; give an unencrypted key, as for etcdctl",
                path.display()
            )));
        }
        let key = PrivateKeyDer::from_pem_slice(&pem).map_err(|_| {
            invalid(format!("no key can be read from '{}'; give the file that holds it", path.display()))
        })?;
        let key = provider.key_provider.load_private_key(key).map_err(|_| {
            let kinds = "RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519";
            invalid(format!("the key in '{}' is damaged, or is not {kinds}", path.display()))
        })?;
        let identity = CertifiedKey::new(chain, key);
        // Any other error is about the certificate's form, such as X.509 version 1, which is for etcd to judge.
        if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(invalid(format!(
                "the key in '{}' does not match the certificate in '{}'",
                path.display(),
                cert.display()
            )));
        }
        Ok(Some(identity))
    }
}

fn invalid(reason: impl ToString) -> Error {
    Error::Core(raft_roster::Error::InvalidArgument { reason: reason.to_string() })
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error::File(path.into(), error))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found = CertificateDer::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| invalid(format!("no certificate in PEM can be read from '{}'", path.display())))
}

#[derive(Clone)]
pub(super) struct Tls {
    config: Arc<ClientConfig>,
    files: Vec<(PathBuf, CertificateKind, Validity)>,
}

impl Tls {
    /// The client certificate and the CA's, as far as files were given for them.
    pub(super) fn certificates(&self) -> impl Iterator<Item = Certificate> {
        self.files.iter().map(|(path, kind, validity)| as_of_now(path.display().to_string(), *kind, *validity))
    }

    pub(super) async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        host: &str,
        protocols: &[&[u8]],
        stream: S,
    ) -> Result<TlsStream<S>, String> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| format!("tls: {host:?} is not a valid name for a certificate"))?;
        let connector = TlsConnector::from(Arc::clone(&self.config));
        let handshake =
            connector.with_alpn(protocols.iter().map(|protocol| protocol.to_vec()).collect()).connect(name, stream);
        let closed = "tls: the server closed the connection; if the port does not use TLS, try http:// in --endpoints";
        handshake.await.map_err(|error| self.explain(&error).unwrap_or_else(|| closed.into()))
    }

    /// The cause and the remedy, if the error is one of TLS.
    pub(super) fn explain(&self, error: &io::Error) -> Option<String> {
        use CertificateError::{
            BadSignature, Expired, ExpiredContext, NotValidForName, NotValidForNameContext, NotValidYet,
            NotValidYetContext, UnknownIssuer,
        };
        use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};

        let error: &rustls::Error = error.get_ref()?.downcast_ref()?;
        let has_certificate = self.config.client_auth_cert_resolver.has_certs();
        let words = match error {
            InvalidCertificate(UnknownIssuer | BadSignature) => {
                "the server's certificate is from an unknown CA; give the cluster's CA with --cacert"
            }
            InvalidCertificate(Expired | ExpiredContext { .. }) => {
                "the server's certificate has expired; renew it, and until then use --insecure-skip-tls-verify"
            }
            InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
                "the server's certificate is not valid yet; check the clocks, or use --insecure-skip-tls-verify"
            }
            InvalidCertificate(cause @ (NotValidForName | NotValidForNameContext { .. })) => {
                return Some(format!(
                    "tls: wrong name: {cause}; in --endpoints, give a host that the certificate names"
                ));
            }
            InvalidCertificate(cause) => {
                return Some(format!(
                    "tls: the server's certificate is refused ({cause}); add it to --cacert, or use --insecure-skip-tls-verify"
                ));
            }
            AlertReceived(Alert::CertificateRequired | Alert::BadCertificate | Alert::HandshakeFailure)
                if !has_certificate =>
            {
                "the server wants a client certificate; give one with --cert and --key"
            }
            AlertReceived(Alert::CertificateExpired) => {
                "the client certificate has expired; give a current one with --cert and --key"
            }
            AlertReceived(Alert::BadCertificate | Alert::UnknownCA | Alert::CertificateUnknown) => {
                "the server refuses the client certificate, which has expired or is not from its CA; give another with \
                --cert and --key"
            }
            InvalidMessage(_) => "the port does not speak TLS; try http:// in --endpoints",
            _ => return Some(format!("tls: {error}")),
        };
        Some(format!("tls: {words}"))
    }
}

/// webpki's checks, with the two allowances that Go makes.
#[derive(Debug)]
struct Verifier {
    trusts_all: bool,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.trusts_all {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(own)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all) {
            // A certificate that is itself trusted needs no issuer, and may be marked as a CA, as `openssl req -x509`
            // marks it. webpki has checked its dates by the time that it finds either.
            Err(rustls::Error::InvalidCertificate(cause)) if self.trusted.contains(own) && is_about_issuer(&cause) => {}
            verdict => verdict?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.trusts_all {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.trusts_all {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        // etcd's --auto-tls makes a P-521 key, which ring cannot check, and for which nobody has a CA.
        let unchecked = self.trusts_all.then_some(SignatureScheme::ECDSA_NISTP521_SHA512);
        self.algorithms.supported_schemes().into_iter().chain(unchecked).collect()
    }
}

fn is_about_issuer(cause: &CertificateError) -> bool {
    match cause {
        CertificateError::Other(other) => matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)),
        cause => *cause == CertificateError::UnknownIssuer,
    }
}
