from inspect_ai.log import EvalSpec, read_eval_log_async

# Inspect has no public way to ask where the running sample's log is.
from inspect_ai.log._samples import sample_active

_evals: dict[str, EvalSpec] = {}


async def running_eval() -> EvalSpec | None:
    """How the current sample's eval was started. Only its log tells a sandbox that."""
    if not (active := sample_active()):
        return None
    if active.eval_id not in _evals:
        header = await read_eval_log_async(active.log_location, header_only=True)
        _evals[active.eval_id] = header.eval
    return _evals[active.eval_id]
