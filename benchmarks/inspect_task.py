"""The same hundred requests through inspect-ai. speed.py runs this in an environment of its own."""

import os
import sys

os.environ.update(DO_NOT_TRACK="1", OTEL_SDK_DISABLED="true", LOCAL_API_KEY="dummy", LOCAL_BASE_URL=sys.argv[1] + "/v1")

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

samples = [
    Sample(input=f"Does f{n} add {n}?\ndef f{n}(x):\n    return x + {n}", target="CONFIRMED") for n in range(100)
]
task = inspect_ai.Task(dataset=samples, scorer=includes())
[log] = inspect_ai.eval(task, model="openai-api/local/mock", max_connections=int(sys.argv[2]), display="none")
sys.exit(log.status != "success" or log.results.completed_samples != 100)
