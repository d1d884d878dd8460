"""Fetch models ahead of their use, for work without a network."""

from collections.abc import Sequence

from wildsift.models import any_name, bundles, roles, weights, zoo
from wildsift.progress import Progress, silent

LARGER_NETWORK = "any-name"
_NETWORK_LIBRARIES = ("timm/", "torchvision/")


def download_models(names: Sequence[str] = (), progress: Progress = silent) -> list[str]:
    """Fetch the weights that any command uses by default, and those of the models in `names`.

    A name is any that `--model`, `--models` or `--detector` takes, or `any-name` for the
    larger network. What is already on disk is checked and not fetched again.
    Returns the names of all that is now there.
    """
    for done, name in enumerate(roles.DEFAULT_WEIGHTS, 1):
        weights.weights_file(name)
        progress("Default weights", done, len(roles.DEFAULT_WEIGHTS))
    for name in names:
        _download(name, progress)
    return [*roles.DEFAULT_WEIGHTS, *names]


def _download(name: str, progress: Progress) -> None:
    from wildsift.models import hub_detector

    if name in (LARGER_NETWORK, any_name.REPOSITORY):
        any_name.fetch(progress)
    elif bundles.is_bundle(name):
        bundles.download_named([name], progress)
        bundles.load_bundle(name)
    elif hub_detector.is_hub_name(name) and not name.startswith(_NETWORK_LIBRARIES):
        hub_detector.HubDetector(name)
    elif not (network := zoo.resolve(name)).is_local:
        from wildsift.models import published

        published.build(network)
