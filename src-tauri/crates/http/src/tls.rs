//! Which certificates Scry trusts: the system's, and those that Node would take from the user.

use std::{
    env,
    path::Path,
    sync::{Arc, LazyLock},
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use rustls_platform_verifier::Verifier;

/// Each names a PEM file. Only on Linux does the system's verifier read the second by itself.
const FILE_VARIABLES: [&str; 2] = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];
const HOW_TO_TRUST: &str = "Name a PEM file that has it in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE";
/// The DER of the object identifier for a common name.
const COMMON_NAME: [u8; 5] = [6, 3, 0x55, 4, 3];

/// Read at the first handshake, so a system without certificates still reaches a server without TLS.
static SYSTEM: LazyLock<Result<Verifier, Error>> =
    LazyLock::new(|| Verifier::new_with_extra_roots(named_by_user(), provider().into()));

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time")]
pub(crate) fn provider() -> CryptoProvider {
    crypto::ring::default_provider()
}

pub fn config() -> ClientConfig {
    let provider = Arc::new(provider());
    ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .expect("ring has ciphers for the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Trust(provider)))
        .with_no_client_auth()
}

/// What is wrong, for the failures that rustls has no plain words for.
pub(crate) fn explain(error: &Error) -> Option<String> {
    let untrusted = |what: &str| {
        let unread =
            FILE_VARIABLES.into_iter().find(|name| in_file(name).is_some_and(|found| found.is_empty()));
        let fix =
            unread.map_or(HOW_TO_TRUST.into(), |name| format!("{name} names no readable PEM certificate"));
        format!("its certificate is {what}. {fix}")
    };
    Some(match error {
        Error::InvalidMessage(rustls::InvalidMessage::InvalidContentType) => {
            "it does not speak TLS. Try http:// or ws://".into()
        }
        Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            untrusted("from an authority that is not trusted")
        }
        Error::InvalidCertificate(CertificateError::Expired | CertificateError::ExpiredContext { .. }) => {
            "its certificate has expired, or this machine's clock is wrong".into()
        }
        Error::InvalidCertificate(CertificateError::Other(other)) => match other.0.downcast_ref() {
            Some(webpki::Error::CaUsedAsEndEntity) => {
                untrusted("self-signed or an authority's own, and not trusted")
            }
            Some(webpki::Error::UnsupportedCertVersion) => {
                "its certificate is older than X.509 version 3. Issue it with a subjectAltName".into()
            }
            _ => format!("its certificate is not acceptable ({other})"),
        },
        _ => return None,
    })
}

fn named_by_user() -> Vec<CertificateDer<'static>> {
    let is_usable = |certificate: &CertificateDer| webpki::anchor_from_trusted_cert(certificate).is_ok();
    FILE_VARIABLES.into_iter().filter_map(in_file).flatten().filter(is_usable).collect()
}

fn in_file(variable: &str) -> Option<Vec<CertificateDer<'static>>> {
    let path = env::var_os(variable).filter(|path| !path.is_empty())?;
    Some(load_certs_from_paths(Some(Path::new(&path)), None).certs)
}

/// Whether the user trusts this very certificate, and `refusal` is only about a rule that Node does not apply
/// to such a one. `openssl req -x509` marks it as an authority's, and names the host only in its subject.
///
/// webpki checks the dates before either, so a certificate that has expired never gets here.
fn is_trusted_itself(certificate: &CertificateDer, refusal: &CertificateError) -> bool {
    let is_formal = match refusal {
        CertificateError::Other(other) => other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity),
        CertificateError::NotValidForNameContext { .. } => true,
        _ => false,
    };
    let is_listed = || named_by_user().iter().chain(&load_native_certs().certs).any(|it| it == certificate);
    is_formal && is_listed()
}

fn check_name(certificate: &CertificateDer, host: &ServerName) -> Result<(), Error> {
    let has_it_as_subject = |parsed: webpki::EndEntityCert| {
        let ServerName::DnsName(host) = host else { return false };
        let (subject, host) = (parsed.subject(), host.as_ref().as_bytes());
        // After the identifier come the string's type and its length.
        let common_name = memchr::memmem::find(subject, &COMMON_NAME).and_then(|at| {
            let [_, length, text @ ..] = &subject[at + COMMON_NAME.len()..] else { return None };
            text.get(..usize::from(*length))
        });
        parsed.valid_dns_names().next().is_none()
            && common_name.is_some_and(|it| it.eq_ignore_ascii_case(host))
    };
    if webpki::EndEntityCert::try_from(certificate).is_ok_and(has_it_as_subject) {
        return Ok(());
    }
    verify_server_name(&ParsedCertificate::try_from(certificate)?, host)
}

#[derive(Debug)]
struct Trust(Arc<CryptoProvider>);

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // It fails to load when there is no authority at all.
        let system = SYSTEM.as_ref().map_err(|_| CertificateError::UnknownIssuer)?;
        match system.verify_server_cert(certificate, intermediates, host, ocsp, now) {
            Err(Error::InvalidCertificate(refusal)) if is_trusted_itself(certificate, &refusal) => {
                check_name(certificate, host).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.0.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.0.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
