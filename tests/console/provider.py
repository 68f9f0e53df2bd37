"""A small OpenID Connect provider on loopback, which signs in whoever it has been told to."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

CLIENT_ID, CLIENT_SECRET = "console", "client-secret"


class Provider(ThreadingHTTPServer):
    """Set `claims` to change the next ID token, and `signing_key` to forge it."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = self.signing_key = RSAKey.generate_key(2048, {"kid": "one"})
        self.claims: dict[str, Any] = {}
        self.grants: dict[str, dict[str, str]] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_GET(self) -> None:
        url, address = self.server.url, urlsplit(self.path)
        if address.path == "/authorize":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            self.server.grants[code] = asked
            self._answer(
                302, {}, Location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            )
        elif address.path == "/keys":
            self._answer(200, KeySet([self.server.key]).as_dict(private=False))
        else:
            endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self._answer(200, {"issuer": url, **{name: f"{url}/{path}" for name, path in endpoints.items()}})

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = self.server.grants.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        basic = f"Basic {base64.b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}"
        if asked.get("code_challenge") != challenge.decode() or self.headers["Authorization"] != basic:
            return self._answer(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {"iss": self.server.url, "aud": CLIENT_ID, "sub": "u1", "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], **self.server.claims}
        token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, self.server.signing_key)
        self._answer(200, {"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def _answer(self, status: int, body: object, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        """Keeps the test output quiet."""
