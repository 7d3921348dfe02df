"""An OpenID Connect provider on loopback: discovery, keys, and the code flow with PKCE."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT, SECRET = "desk", secrets.token_hex(8)


def new_key():
    return ECKey.generate_key("P-256", {"kid": "one"})


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer, self.key, self.codes = f"http://127.0.0.1:{self.server_port}", new_key(), {}
        self.userinfo = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def authorize(self, url, claims, key=None):
        """What a person's consent leads to: the address that their browser is sent back to."""
        asked, code, now = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex(8), int(time.time())
        standard = {"iss": self.issuer, "aud": CLIENT, "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        self.codes[code] = asked, jwt.encode({"alg": "ES256", "kid": "one"}, standard | claims, key or self.key)
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        places = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
        places["userinfo_endpoint"] = "/userinfo"
        if self.path == "/userinfo":
            return self.answer(200, self.server.userinfo)
        metadata = {"issuer": issuer, "id_token_signing_alg_values_supported": ["ES256"]}
        metadata |= {name: issuer + path for name, path in places.items()}
        return self.answer(
            200, {"keys": [self.server.key.as_dict(private=False)]} if self.path == "/keys" else metadata
        )

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, token = self.server.codes.pop(form["code"], ({}, ""))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        is_client = self.headers["Authorization"] == "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if is_client and asked.get("code_challenge") == challenge.decode():
            self.answer(200, {"access_token": secrets.token_hex(8), "token_type": "Bearer", "id_token": token})
        else:
            self.answer(400, {"error": "invalid_grant"})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
