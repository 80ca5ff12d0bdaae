"""Who gets in, as stock gRPC sees it."""

import shutil

import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from tests.access.harness import Identity, Process, failure, held_port, open_channel, openssl, outcome
from tests.server.harness import SERVICE

OPEN_METHODS = {"Check", "Watch", "ServerLive", "ServerReady"}


def test_tls(authority, stranger):
    with Process(*authority.server.flags) as server:
        assert outcome(server.address, trust=authority) == "OK"
        assert outcome(server.address, trust=stranger) == "UNAVAILABLE"
        assert outcome(server.address) == "UNAVAILABLE"


def test_mutual_tls(authority, stranger):
    with Process(*authority.server.flags, "--tls-client-ca", authority.cert) as server:
        assert outcome(server.address, trust=authority, identity=authority.client) == "OK"
        assert outcome(server.address, trust=authority, identity=stranger.client) == "UNAVAILABLE"
        assert outcome(server.address, trust=authority) == "UNAVAILABLE"


def test_a_unix_socket_has_tokens_but_no_tls(authority, token_file, tmp_path_factory):
    listen = f"unix:{tmp_path_factory.mktemp('s')}/s,127.0.0.1:0,127.0.0.1:0"
    with Process(*authority.server.flags, "--token-file", token_file, LISTEN=listen) as server:
        assert outcome(server.address) == "UNAUTHENTICATED"
        assert outcome(server.address, token="first-secret") == "OK"
        for address in server.wait_for(r"on (127\S+)\n.*on (127\S+)\n").groups():
            assert outcome(address, token="first-secret", trust=authority) == "OK"


def test_every_method_but_the_health_checks_needs_a_token(token_file):
    with Process() as server, open_channel(server.address) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        services = list(map(DescriptorPool(database).FindServiceByName, database.get_services()))
    assert len(services) == 5
    with Process("--token-file", token_file) as server:
        for method in (method for service in services for method in service.methods):
            path = f"/{method.containing_service.full_name}/{method.name}"
            if method.name != "Watch":  # It does not end.
                assert (outcome(server.address, path) != "UNAUTHENTICATED") == (method.name in OPEN_METHODS)
                assert outcome(server.address, path, "second-secret") != "UNAUTHENTICATED"


def test_only_a_whole_token_counts_and_none_is_logged(token_file):
    with Process("--token-file", token_file, "--log-level", "debug") as server:
        for wrong in ["first-secre", "first-secrets", "First-secret", "first-secret second-secret", " "]:
            assert outcome(server.address, token=wrong) == "UNAUTHENTICATED"
        assert outcome(server.address, token="first-secret") == "OK"
        assert "UNAUTHENTICATED" in server.log and "secre" not in server.log


def test_files_as_people_save_them(authority, tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
        return tmp_path / name

    tokens = save("tokens", "a#b=\n\n# retired: old\n\t c  # the cameras' é\nd")
    both = save("both.pem", authority.server.key.read_text() + authority.server.cert.read_text())
    with Process(*Identity(both, both).flags, "--token-file", tokens) as server:
        accepted = [
            t
            for t in ["a#b=", "a", "old", "#", "c", "d"]
            if outcome(server.address, token=t, trust=authority) == "OK"
        ]
    assert accepted == ["a#b=", "c", "d"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", ": there is no token in it"),
        (b"# secret\n", ": there is no token in it"),
        (b"one\nBearer secret\n", ":2: a token is one word"),
        ("secret-é".encode(), ":1: a token is one word"),
        ("secret".encode("utf-16"), ":1: this is not UTF-8"),
    ],
)
def test_a_bad_token_file(token_file, content, cause):
    token_file.write_bytes(content)
    status, log = failure("--token-file", token_file)
    assert status == 1 and f"{token_file}{cause}" in log and "secret" not in log.replace(str(token_file), "")


def test_bad_pem_files(authority, tmp_path):
    cert, key = authority.server
    cut, locked, missing = tmp_path / "cut", tmp_path / "locked", tmp_path / "missing"
    cut.write_text(cert.read_text() + authority.cert.read_text()[:300])
    openssl("pkey", "-in", key, "-aes128", "-passout", "pass:word", "-out", locked)
    for flags, message in [
        (Identity(missing, key).flags, f"{missing}: cannot read it: No such file"),
        (Identity(key, cert).flags, f"{key}: there is no PEM certificate"),
        (Identity(cut, key).flags, f"{cut}: certificate 2 is damaged"),
        (Identity(cert, locked).flags, f"{locked}: there is no unencrypted PEM private key"),
        (
            Identity(cert, authority.key).flags,
            f"{authority.key}: this is not the key of the certificate in {cert}",
        ),
        ((*authority.server.flags, "--tls-client-ca", key), f"{key}: there is no PEM certificate"),
    ]:
        status, log = failure(*flags)
        assert status == 1 and message in log


@pytest.mark.parametrize(
    "flags", [["--tls-cert", "a"], ["--tls-key", "a"], ["--tls-client-ca", "a"], ["--token-file", ""]]
)
def test_half_a_setting_is_refused(flags):
    assert failure(*flags)[0] == 2


def test_tokens_follow_their_file(token_file):
    with Process("--token-file", token_file) as server:
        token_file.write_text("")
        server.wait_for("keeping the old tokens: .* there is no token")
        assert outcome(server.address, token="first-secret") == "OK"
        token_file.write_text("third-secret\n")
        server.wait_for("reloaded the tokens")
        assert outcome(server.address, token="first-secret") == "UNAUTHENTICATED"
        assert outcome(server.address, token="third-secret") == "OK"


def test_certificates_follow_a_swapped_link(authority, stranger, tmp_path):
    def mount(name, cert, key, clients):
        """As Kubernetes updates a secret."""
        (tmp_path / name).mkdir()
        for file, source in {"crt": cert, "key": key, "ca": clients.cert}.items():
            shutil.copy(source, tmp_path / name / file)
        (tmp_path / "next").symlink_to(name)
        (tmp_path / "next").replace(tmp_path / "data")

    def admitted():
        pairs = [(trust, signer) for trust in (authority, stranger) for signer in (authority, stranger)]
        return [(t, s) for t, s in pairs if outcome(server.address, trust=t, identity=s.client) == "OK"]

    mount("old", *authority.server, authority)
    data = tmp_path / "data"
    with Process(*Identity(data / "crt", data / "key").flags, "--tls-client-ca", data / "ca") as server:
        mount("mixed", stranger.server.cert, authority.server.key, stranger)
        server.wait_for("keeping the old certificates: .* not the key")
        assert admitted() == [(authority, authority)]
        mount("new", *stranger.server, stranger)
        server.wait_for("reloaded the certificates")
        assert admitted() == [(stranger, stranger)]


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "0"])
def test_beyond_loopback_takes_protection_or_a_flag(authority, token_file, host):
    # The port is taken, so that a server which passes the check stops at the next, and is never exposed.
    with held_port() as port:
        listen = "--listen", f"{host}:{port}"
        status, log = failure(*listen)
        assert status == 1 and "or else --insecure" in log
        assert "or else --insecure" in failure(*listen, "--insecure=false", INSECURE=1)[1]
        tls, tokens = authority.server.flags, ("--token-file", token_file)
        assert "TLS alone lets anybody call" in failure(*listen, *tls)[1]
        assert "tokens would travel in the clear" in failure(*listen, *tokens)[1]
        for flags in [("--insecure",), (*tls, *tokens), (*tls, "--tls-client-ca", authority.cert)]:
            assert "another server is listening there" in failure(*listen, *flags)[1]
        assert "another server is listening there" in failure(*listen, INSECURE="true")[1]
        assert "in the clear" in failure(*listen, *tokens, "--insecure")[1]


@pytest.mark.parametrize(
    ("holder", "host"), [("::1", "0.0.0.0"), ("127.0.0.1", "localhost"), ("::1", "[::1]")]
)
def test_a_port_that_is_taken_in_one_family_is_taken(holder, host):
    with held_port(holder) as port:
        for flag in ["--listen", "--metrics-listen"]:
            status, log = failure(flag, f"{host}:{port}", "--insecure")
            assert status == 1 and f"cannot listen on {host}:{port}: another server" in log


def test_reflection_has_both_versions():
    with Process() as server:
        for version in ["v1", "v1alpha"]:
            assert (
                outcome(server.address, f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
                == "OK"
            )
        with open_channel(server.address) as channel, pytest.raises(KeyError):
            ProtoReflectionDescriptorDatabase(channel).FindFileContainingSymbol(f"{SERVICE}.Nothing")
