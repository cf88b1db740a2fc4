# Model-written claims and witnesses for benchmarks/commits.py, frozen before any later commit was looked at.
#
# reads     what the stand-in verifier reads besides the citation: a file, or definitions in it
# find      its searches that only locate code, and `rule_out` the others, each a pattern and a glob
# edit      the witness's edit: `new` replaces those columns (from 0) of that line at the first commit
# prelude   the text under `preludes` with which the script begins
#
# These two were added afterwards:
# false_from  the commit that made the claim false
# mended      a line that the script gains once it has failed needlessly, as a model would write a new one
repository: benoitc/gunicorn
first: 95b7ffeeaa75612d24d873f3fedb733c1a51b09a
last: 65ac1a3a4c0aa00960968c720d6e6bd2ac32f1b9

preludes:
  parser: |
    from gunicorn.config import Config
    from gunicorn.http import RequestParser, errors

    def parse(headers, body=b"", peer=("192.0.2.1", 5000)):
        head = "\r\n".join(["POST / HTTP/1.1", "Host: a", *headers, "", ""])
        return next(RequestParser(Config(), iter([head.encode() + body]), peer))

    def raises(error, call):
        try:
            call()
        except error:
            return True
        return False
  worker: |
    import io, os, socket
    from unittest import mock
    from gunicorn.config import Config

    def fake_socket(data):
        client, incoming, sent = mock.MagicMock(spec=socket.socket), io.BytesIO(data), bytearray()
        client.recv.side_effect = lambda size, *flags: incoming.read(size)
        client.send.side_effect = client.sendall.side_effect = lambda part: sent.extend(part) or len(part)
        client.gettimeout.return_value = None
        client.getsockname.return_value = ("127.0.0.1", 8000)
        return client, sent

    def serve(request, status="200 OK", headers=(), body=()):
        from gunicorn.workers.sync import SyncWorker
        def app(environ, start_response):
            start_response(status, list(headers))
            return body
        worker = SyncWorker(1, os.getpid(), [], None, 30, Config(), mock.MagicMock())
        worker.wsgi = app
        client, sent = fake_socket(request)
        worker.handle(client, client, ("192.0.2.1", 5000))
        head, _, rest = bytes(sent).partition(b"\r\n\r\n")
        return head.decode().lower(), rest

    GET = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
  arbiter: |
    import os, signal, time
    from unittest import mock
    from gunicorn.arbiter import Arbiter
    from gunicorn.config import Config

    signals = []
    os.kill = lambda pid, number: signals.append((pid, number))

    def arbiter(**settings):
        cfg = Config()
        for name, value in settings.items():
            cfg.set(name, value)
        made = Arbiter(mock.MagicMock(cfg=cfg))
        made.log, made.spawn_worker = mock.MagicMock(), mock.MagicMock()
        made.WORKERS.clear()
        return made
  asgi: |
    import asyncio, os
    from unittest import mock
    from gunicorn.asgi.protocol import ASGIProtocol
    from gunicorn.config import Config
    from gunicorn.workers.gasgi import ASGIWorker

    def serve(app, request=b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"):
        async def run():
            worker = ASGIWorker(1, os.getpid(), [], None, 30, Config(), mock.MagicMock())
            worker.asgi, worker.loop = app, asyncio.get_running_loop()
            transport, sent = mock.MagicMock(spec=asyncio.Transport), bytearray()
            transport.write.side_effect = sent.extend
            transport.writelines.side_effect = lambda parts: sent.extend(b"".join(parts))
            transport.is_closing.return_value = False
            addresses = {"peername": ("192.0.2.1", 5000), "sockname": ("127.0.0.1", 8000)}
            transport.get_extra_info.side_effect = addresses.get
            protocol = ASGIProtocol(worker)
            protocol.connection_made(transport)
            protocol.data_received(request)
            for _ in range(200):
                await asyncio.sleep(0)
            head, _, body = bytes(sent).partition(b"\r\n\r\n")
            return head.decode().lower(), body, transport.close.called
        return asyncio.run(run())

    def answering(headers=(), seen=None):
        async def app(scope, receive, send):
            if seen is not None:
                seen.append(scope)
            await send({"type": "http.response.start", "status": 200, "headers": list(headers)})
            await send({"type": "http.response.body", "body": b"hi"})
        return app
  tree: |
    import ast
    from pathlib import Path

    NODES = [
        (path.as_posix(), node)
        for path in Path("gunicorn").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
    ]

claims:
  - claim: The WSGI parser rejects a request that has both a Content-Length and chunked Transfer-Encoding, with `InvalidHeader`.
    citation: gunicorn/http/message.py:266-277
    reads: ["gunicorn/http/message.py::Message.__init__,Request.set_body_reader,Request.parse"]
    find: [[set_body_reader, gunicorn/http/*.py]]
    edit: {path: gunicorn/http/message.py, line: 273, columns: [15, 41], new: "False"}
    prelude: parser
    script: |
      length, chunked, body = "Content-Length: 5", "Transfer-Encoding: chunked", b"0\r\n\r\n"
      assert parse([length], body).body.read() == body
      assert parse([chunked], body).body.read() == b""
      assert raises(errors.InvalidHeader, lambda: parse([length, chunked], body))
      assert raises(errors.InvalidHeader, lambda: parse([chunked, length], body))

  - claim: The only transfer codings that the WSGI parser accepts are chunked, identity, compress, deflate and gzip.
    citation: gunicorn/http/message.py:243-264
    reads: ["gunicorn/http/message.py::Message.parse_headers,Request.set_body_reader"]
    rule_out: [["(?i)[\"']transfer-encoding[\"']", gunicorn/http/*.py]]
    edit: {path: gunicorn/http/message.py, line: 258, columns: [64, 70], new: "'br'"}
    prelude: parser
    script: |
      import ast, re
      from pathlib import Path
      words = {"br", "zstd", "x-gzip", "x-compress"}
      for path in Path("gunicorn/http").glob("*.py"):
          for node in ast.walk(ast.parse(path.read_bytes())):
              if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes)):
                  text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
                  words.update(re.findall(r"^[a-z][a-z-]*$", text.lower()))
      accepted = {word for word in words if not raises(errors.ParseException, lambda: parse([f"Transfer-Encoding: {word}"]))}
      assert accepted == {"chunked", "identity", "compress", "deflate", "gzip"}, accepted

  - claim: By default the WSGI parser silently drops a header with an underscore in its name, unless a trusted proxy sent it and it is listed in `forwarder_headers`.
    citation: gunicorn/http/message.py:215-228
    reads: ["gunicorn/config.py::HeaderMap,ForwarderHeaders,ForwardedAllowIPS"]
    find: [["header_map|forwarder_headers", gunicorn/**/*.py]]
    edit: {path: gunicorn/http/message.py, line: 222, columns: [45, 49], new: "other"}
    prelude: parser
    script: |
      def names(peer):
          return [name.upper() for name, _ in parse(["X_Own: 1", "X-Own: 1", "SCRIPT_NAME: /"], peer=(peer, 1)).headers]
      assert names("192.0.2.1") == ["HOST", "X-OWN"]
      assert names("127.0.0.1") == ["HOST", "X-OWN", "SCRIPT_NAME"]

  - claim: The WSGI parser lets X-Forwarded-Proto change the scheme only if the peer is in `forwarded_allow_ips` or is a Unix socket.
    citation: gunicorn/http/message.py:131-139,200-208
    reads: ["gunicorn/config.py::Config.forwarded_allow_networks,SecureSchemeHeader,ForwardedAllowIPS"]
    rule_out: [['\.scheme = ', gunicorn/http/*.py]]
    edit: {path: gunicorn/http/message.py, line: 129, columns: [30, 34], new: "= {}; self.scheme = 'https'"}
    prelude: parser
    script: |
      def scheme(peer, *headers):
          return parse(headers, peer=peer).scheme
      secure = "X-Forwarded-Proto: https"
      assert scheme(("127.0.0.1", 1)) == "http"
      for peer in [("127.0.0.1", 1), ("::1", 1, 0, 0), ""]:
          assert scheme(peer, secure) == "https", peer
      for peer in [("192.0.2.1", 1), ("10.0.0.1", 1), ("127.0.0.2", 1), ("2001:db8::1", 1, 0, 0)]:
          assert scheme(peer, secure) == "http", peer

  - claim: In a chunked WSGI request body, a chunk size must be hexadecimal digits, and a chunk extension after it is ignored.
    citation: gunicorn/http/body.py:90-98
    reads: ["gunicorn/http/body.py::ChunkedReader.parse_chunked,ChunkedReader.read"]
    edit: {path: gunicorn/http/body.py, line: 94, columns: [47, 48], new: "F+"}
    prelude: parser
    script: |
      def read(size):
          return parse(["Transfer-Encoding: chunked"], size + b"\r\n0123456789\r\n0\r\n\r\n").body.read()
      for size in [b"a", b"A", b"0a", b"a;name=value", b"a;name"]:
          assert read(size) == b"0123456789", size
      for size in [b"", b"+a", b"0xa", b"-a", b"0_a", b"g"]:
          assert raises(errors.InvalidChunkSize, lambda: read(size)), size

  - claim: A WSGI response without a Content-Length is chunked for an HTTP/1.1 client, except that the answer to HEAD, a 204 and a 304 are not.
    citation: gunicorn/http/wsgi.py:347-362
    reads: ["gunicorn/http/wsgi.py::Response.start_response,Response.process_headers,Response.default_headers,Response.write"]
    find: [["is_chunked|self\\.chunked", gunicorn/http/wsgi.py]]
    edit: {path: gunicorn/http/wsgi.py, line: 358, columns: [39, 42], new: "305"}
    prelude: worker
    script: |
      head, body = serve(GET, body=[b"hi"])
      assert "transfer-encoding: chunked" in head and body == b"2\r\nhi\r\n0\r\n\r\n"
      for request, status in [(GET.replace(b"GET", b"HEAD"), "200 OK"), (GET, "204 None"), (GET, "304 Same")]:
          head, _ = serve(request, status)
          assert status[:3] in head and "chunked" not in head, head

  - claim: A WSGI response never sends more body bytes than the Content-Length that the application declared.
    citation: gunicorn/http/wsgi.py:394-415
    reads: ["gunicorn/http/wsgi.py::Response.process_headers,Response.sendfile,Response.write_file,Response.close"]
    rule_out: [['util\.write|sock\.send', gunicorn/http/wsgi.py]]
    edit: {path: gunicorn/http/wsgi.py, line: 407, columns: [22, 34], new: "arg; util.write(self.sock, b'!')"}
    prelude: worker
    script: |
      for parts in [[b"abc"], [b"abcdef"], [b"ab", b"cd", b"ef"]]:
          assert serve(GET, headers=[("Content-Length", "3")], body=parts)[1] == b"abc", parts

  - claim: The sync worker never keeps a connection alive. It answers one request, with Connection set to close, even if the client asks for keep-alive.
    citation: gunicorn/workers/sync.py:135-180
    reads: ["gunicorn/http/wsgi.py::Response.force_close,Response.should_close,Response.default_headers"]
    edit: {path: gunicorn/workers/sync.py, line: 180, columns: [17, 30], new: "sent"}
    prelude: worker
    script: |
      request = b"GET / HTTP/1.1\r\nHost: a\r\nConnection: keep-alive\r\n\r\n"
      head, body = serve(request * 2, headers=[("Content-Length", "2")], body=[b"hi"])
      assert " 200 " in head and "connection: close" in head, head
      assert body == b"hi", body

  - claim: A WSGI worker answers an overlong request line with 400, too many header fields with 431, and an unknown Expect value with 417.
    citation: gunicorn/workers/base.py:200-243
    reads:
      - gunicorn/http/message.py::Message.parse_headers,Request.read_line,Request.parse
      - gunicorn/workers/sync.py::SyncWorker.handle
    find: [["raise (LimitRequest|ExpectationFailed)", gunicorn/**/*.py]]
    edit: {path: gunicorn/workers/base.py, line: 243, columns: [29, 32], new: "400"}
    prelude: worker
    script: |
      def status(path=b"/", headers=b""):
          return serve(b"GET " + path + b" HTTP/1.1\r\nHost: a\r\n" + headers + b"\r\n")[0].split()[1]
      assert status() == "200"
      assert status(path=b"/" + b"a" * 9000) == "400"
      assert status(headers=b"X-A: 1\r\n" * 200) == "431"
      assert status(headers=b"Expect: wonders\r\n") == "417"

  - claim: The gthread worker discards the unread body of a request before it keeps the connection for the next one.
    citation: gunicorn/workers/gthread.py:380-386
    reads:
      - gunicorn/workers/gthread.py::ThreadWorker.finish_request,ThreadWorker.handle_request
      - gunicorn/http/parser.py::Parser.finish_body
    find: [[finish_body, gunicorn/**/*.py]]
    edit: {path: gunicorn/workers/gthread.py, line: 385, columns: [28, 41], new: "mesg"}
    prelude: worker
    script: |
      from gunicorn.workers.gthread import TConn, ThreadWorker
      def app(environ, start_response):
          start_response("200 OK", [("Content-Length", "0")])
          return []
      cfg = Config()
      worker = ThreadWorker(1, os.getpid(), [], None, 30, cfg, mock.MagicMock())
      worker.wsgi = app
      client, sent = fake_socket(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 20000\r\n\r\n" + b"x" * 20000)
      assert worker.handle(TConn(cfg, client, ("192.0.2.1", 5000), ("127.0.0.1", 8000)))
      assert b" 200 " in sent
      assert client.recv(1) == b""
    mended: {at: "cef6b337", first_line: "mock.patch('gunicorn.workers.gthread.TConn.wait_for_data').start()"}

  - claim: SIGTTIN adds one worker and SIGTTOU removes one, but SIGTTOU leaves the last worker running.
    citation: gunicorn/arbiter.py:284-300
    reads: ["gunicorn/arbiter.py::Arbiter.run,Arbiter.init_signals,Arbiter.manage_workers"]
    find: [["(?i)ttin|ttou", gunicorn/arbiter.py]]
    edit: {path: gunicorn/arbiter.py, line: 297, columns: [28, 32], new: "< 1"}
    prelude: arbiter
    script: |
      master = arbiter(workers=1)
      assert {signal.SIGTTIN, signal.SIGTTOU} <= set(master.SIGNALS)
      master.handle_ttin()
      assert master.num_workers == 2 and master.spawn_worker.called
      master.WORKERS.update({101: mock.MagicMock(age=1), 102: mock.MagicMock(age=2)})
      master.handle_ttou()
      assert master.num_workers == 1 and len(signals) == 1
      del master.WORKERS[signals.pop()[0]]
      master.handle_ttou()
      assert master.num_workers == 1 and not signals

  - claim: A worker that is silent for longer than `timeout` gets SIGABRT, and SIGKILL at the next check. A timeout of 0 turns this off.
    citation: gunicorn/arbiter.py:549-568
    reads: ["gunicorn/arbiter.py::Arbiter.run,Arbiter.setup,Arbiter.kill_worker", gunicorn/workers/workertmp.py]
    find: [[murder_workers, gunicorn/**/*.py]]
    edit: {path: gunicorn/arbiter.py, line: 566, columns: [45, 52], new: "SIGTERM"}
    prelude: arbiter
    script: |
      def sent(timeout, silence):
          master, worker = arbiter(timeout=timeout), mock.MagicMock(aborted=False)
          worker.tmp.last_update.side_effect = lambda: time.monotonic() - silence
          master.WORKERS[101] = worker
          signals.clear()
          master.murder_workers()
          master.murder_workers()
          return [number for _, number in signals]
      assert sent(30, 40) == [signal.SIGABRT, signal.SIGKILL]
      assert sent(30, 20) == []
      assert sent(0, 4000) == []

  - claim: The master shuts down when a worker exits with code 3 or 4, and with no other exit code.
    citation: gunicorn/arbiter.py:570-626
    reads: ["gunicorn/arbiter.py::Arbiter.run,Arbiter.handle_chld,Arbiter.halt"]
    rule_out: [[raise HaltServer, gunicorn/arbiter.py]]
    edit: {path: gunicorn/arbiter.py, line: 609, columns: [24, 77], new: "raise HaltServer('Gone', 1); print(1"}
    prelude: arbiter
    script: |
      from gunicorn.errors import HaltServer
      master, halting = arbiter(), set()
      for code in range(256):
          master.WORKERS[101] = mock.Mock()
          with mock.patch("os.waitpid", side_effect=[(101, code << 8), (0, 0)]):
              try:
                  master.reap_workers()
              except HaltServer:
                  halting.add(code)
      assert halting == {3, 4}, halting

  - claim: A setting on the command line overrides `GUNICORN_CMD_ARGS`, which overrides the configuration file.
    citation: gunicorn/app/base.py:154-199
    reads: ["gunicorn/config.py::Config.set,Config.parser,Setting.add_option", "gunicorn/app/wsgiapp.py::WSGIApplication.load_config"]
    find: [[GUNICORN_CMD_ARGS, gunicorn/**/*.py]]
    edit: {path: gunicorn/app/base.py, line: 182, columns: [20, 34], new: "{}"}
    script: |
      import os, sys, tempfile
      from gunicorn.app.wsgiapp import WSGIApplication
      path = os.path.join(tempfile.mkdtemp(), "settings.py")
      with open(path, "w") as file:
          file.write("workers = 2\ntimeout = 2\nkeepalive = 22\n")
      os.environ["GUNICORN_CMD_ARGS"] = "--workers 3 --timeout 3"
      sys.argv = ["gunicorn", "-c", path, "--workers", "4", "a:b"]
      cfg = WSGIApplication().cfg
      assert (cfg.workers, cfg.timeout, cfg.keepalive) == (4, 3, 22)

  - claim: The only built-in worker names are sync, gthread, asgi, eventlet, tornado, gevent, gevent_wsgi and gevent_pywsgi.
    false_from: "99c8d48a"
    citation: gunicorn/workers/__init__.py:6-15
    reads: ["gunicorn/util.py::load_class"]
    rule_out: [[SUPPORTED_WORKERS, gunicorn/**/*.py]]
    edit: {path: gunicorn/workers/__init__.py, line: 12, columns: [5, 12], new: "storm"}
    script: |
      from gunicorn.workers import SUPPORTED_WORKERS
      names = "sync gthread asgi eventlet tornado gevent gevent_wsgi gevent_pywsgi"
      assert set(SUPPORTED_WORKERS) == set(names.split()), set(SUPPORTED_WORKERS)

  - claim: If an ASGI application raises before it starts an HTTP/1.1 response, the client gets a 500 and the connection is closed.
    citation: gunicorn/asgi/protocol.py:375-398
    reads: ["gunicorn/asgi/protocol.py::ASGIProtocol._handle_connection,ASGIProtocol._send_error_response,ASGIProtocol._close_transport"]
    edit: {path: gunicorn/asgi/protocol.py, line: 604, columns: [23, 31], new: "503"}
    prelude: asgi
    script: |
      async def broken(scope, receive, send):
          raise ValueError
      head, _, closed = serve(broken)
      assert head.split()[1] == "500" and closed, head
      head, _, closed = serve(answering())
      assert head.split()[1] == "200" and not closed, head

  - claim: The ASGI worker chunks the body of a 200 response to GET if the application gives no Content-Length and the client speaks HTTP/1.1. It does not for HTTP/1.0.
    citation: gunicorn/asgi/protocol.py:336-369
    reads: ["gunicorn/asgi/protocol.py::ASGIProtocol._send_response_start,ASGIProtocol._send_body"]
    edit: {path: gunicorn/asgi/protocol.py, line: 344, columns: [19, 41], new: "False"}
    prelude: asgi
    script: |
      head, body, _ = serve(answering())
      assert "transfer-encoding: chunked" in head and body == b"2\r\nhi\r\n0\r\n\r\n", (head, body)
      head, body, _ = serve(answering([(b"content-length", b"2")]))
      assert "chunked" not in head and body == b"hi"
      head, body, _ = serve(answering(), b"GET / HTTP/1.0\r\nHost: a\r\n\r\n")
      assert "chunked" not in head and body == b"hi"

  - claim: In the ASGI scope of an HTTP/1.1 request, header names are lower-case bytes, and `query_string` is the undecoded bytes after the question mark.
    citation: gunicorn/asgi/protocol.py:444-467
    reads: ["gunicorn/asgi/protocol.py::ASGIProtocol._handle_http_request", "gunicorn/util.py::split_request_uri"]
    find: [[_build_http_scope, gunicorn/**/*.py]]
    edit: {path: gunicorn/asgi/protocol.py, line: 449, columns: [33, 38], new: "title"}
    prelude: asgi
    script: |
      seen = []
      serve(answering(seen=seen), b"GET /p?a=%20b+c HTTP/1.1\r\nHost: a\r\nX-Own: Value\r\n\r\n")
      assert [tuple(each) for each in seen[0]["headers"]] == [(b"host", b"a"), (b"x-own", b"Value")]
      assert seen[0]["query_string"] == b"a=%20b+c"

  - claim: A message to or from a dirty worker is JSON, after its length as four big-endian bytes.
    false_from: "4b90e4ba"
    citation: gunicorn/dirty/protocol.py:27-68
    reads: ["gunicorn/dirty/protocol.py::DirtyProtocol.write_message,DirtyProtocol.write_message_async,DirtyProtocol.read_message"]
    edit: {path: gunicorn/dirty/protocol.py, line: 31, columns: [21, 23], new: "<I"}
    script: |
      import json
      from unittest import mock
      from gunicorn.dirty.protocol import DirtyProtocol
      message, peer = {"type": "response", "id": 1, "result": [1, "two"]}, mock.Mock()
      DirtyProtocol.write_message(peer, message)
      data = b"".join(call.args[0] for call in peer.sendall.call_args_list)
      assert int.from_bytes(data[:4], "big") == len(data) - 4
      assert json.loads(data[4:]) == message

  - claim: Only `gunicorn/arbiter.py`, `gunicorn/dirty/arbiter.py` and `gunicorn/util.py` call `os.fork`.
    citation: gunicorn/arbiter.py:666, gunicorn/dirty/arbiter.py:627, gunicorn/util.py:484
    rule_out: [['\bfork\b', gunicorn/**/*.py]]
    edit: {path: gunicorn/dirty/arbiter.py, line: 627, columns: [17, 23], new: "getpid()"}
    prelude: tree
    script: |
      def is_fork(node):
          return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "fork"
      files = {path for path, node in NODES if is_fork(node)}
      assert files == {"gunicorn/arbiter.py", "gunicorn/dirty/arbiter.py", "gunicorn/util.py"}, files

  - claim: The only package that gunicorn requires is `packaging`.
    false_from: "3e0ed737"
    citation: pyproject.toml:37-39
    edit: {path: pyproject.toml, line: 38, columns: [5, 14], new: "other"}
    script: |
      import re, tomllib
      with open("pyproject.toml", "rb") as file:
          project = tomllib.load(file)["project"]
      assert [re.match(r"[\w.-]+", each)[0] for each in project["dependencies"]] == ["packaging"]
