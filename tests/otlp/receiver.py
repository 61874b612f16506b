"""An OTLP/HTTP receiver on the OpenTelemetry project's own schema. It prints its port, then each export as JSON."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        export = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        size = export.ByteSize()
        # A field with a wrong number or wire type is kept aside, not refused.
        export.DiscardUnknownFields()
        print(json.dumps({"path": self.path, "unknownBytes": size - export.ByteSize(), **MessageToDict(export)}))
        self.send_response(200)
        self.send_header("content-type", "application/x-protobuf")
        self.end_headers()
        self.wfile.write(ExportTraceServiceResponse().SerializeToString())


server = HTTPServer(("127.0.0.1", 0), Receiver)
print(server.server_port)
server.serve_forever()
