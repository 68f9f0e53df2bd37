"""A throwaway certificate authority, and one certificate for 127.0.0.1 that servers and clients both use."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@dataclass(frozen=True)
class Certificates:
    """PEM files."""

    authority: Path
    certificate: Path
    key: Path
    key_and_certificate: Path


def make_certificates(folder: Path) -> Certificates:
    authority_key, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)

    def signed(name: str, owner: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=test authority"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=owner.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(owner.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(authority_key, SHA256()).public_bytes(Encoding.PEM)

    signs_certificates = x509.KeyUsage(
        *[False] * 5, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False
    )
    files = Certificates(*(folder / f"{name}.pem" for name in ("authority", "certificate", "key", "both")))
    files.authority.write_bytes(
        signed("test authority", authority_key, x509.BasicConstraints(ca=True, path_length=0), signs_certificates)
    )
    files.certificate.write_bytes(
        signed("loopback", key, x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]))
    )
    files.key.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    files.key_and_certificate.write_bytes(files.key.read_bytes() + files.certificate.read_bytes())
    return files
