"""Our .proto files, as the server describes them by reflection, against those in tritonclient."""

from tritonclient.grpc import service_pb2

SERVICE = "inference.GRPCInferenceService"
KSERVES = {"RepositoryModelLoadResponse", "RepositoryModelUnloadResponse"}  # Triton's have no fields.


def compare(ours, theirs, seen):
    if ours.full_name in seen or ours.name == "Unread":
        return
    seen.add(ours.full_name)
    assert ours.full_name == theirs.full_name
    for field in ours.fields if ours.name not in KSERVES else []:
        other = theirs.fields_by_name[field.name]
        for trait in ("number", "type", "is_repeated", "has_presence", "json_name"):
            assert getattr(field, trait) == getattr(other, trait), (field.full_name, trait)
        if field.message_type:
            compare(field.message_type, other.message_type, seen)
        if field.enum_type:
            assert field.enum_type.full_name == other.enum_type.full_name
            for value in field.enum_type.values:
                assert value.number == other.enum_type.values_by_name[value.name].number


def test_every_method_and_field_is_as_in_tritonclient(client):
    ours = client.server.pool.FindServiceByName(SERVICE)
    theirs = service_pb2.DESCRIPTOR.services_by_name[ours.name]
    assert theirs.full_name == SERVICE
    seen = set()
    for method in ours.methods:
        other = theirs.methods_by_name[method.name]
        assert method.client_streaming == other.client_streaming
        assert method.server_streaming == other.server_streaming
        compare(method.input_type, other.input_type, seen)
        compare(method.output_type, other.output_type, seen)

    files = [ours.file, *ours.file.dependencies]
    declared = {message.full_name for file in files for message in file.message_types_by_name.values()}
    assert declared - seen == {"inference.Unread"}
    left_out = {name for name in theirs.methods_by_name if name not in ours.methods_by_name}
    assert {name for name in left_out if "SharedMemory" not in name} == {"TraceSetting", "LogSettings"}
