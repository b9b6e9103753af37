def write_report(metrics, sample, model, file):
    file.write_bytes(b"")
