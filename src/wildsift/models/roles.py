"""Which published network does each job by default, by its full name in timm.

To swap one, change its name and pin its revision here, then run the script
`make_weightless_graphs.py`. Saved models name their own networks, and are not affected.
"""

FRAMES = "mobilenetv3_large_100.ra_in1k"
NAMES = "convnext_tiny.fb_in22k"  # the animal names are made for its classes
LOCATING = "vit_small_patch14_dinov2.lvd142m"
EMBEDDINGS = "vit_small_patch14_dinov2.lvd142m"
EMBEDDINGS_WIDTH = 384
EMBEDDINGS_LICENCE = "Apache-2.0"
FINETUNING = "mobilenetv3_large_100.ra_in1k"  # every run needs its weights anyway
FROM_SCRATCH = "resnet10t"
PATCHES = "mobilenetv2_100.ra_in1k"
SURVEY_CHIPS = "mobilenetv3_large_100.ra_in1k"
SURVEY_PATCHES = EMBEDDINGS  # so that one download serves both
# The `centres` architecture is built around this one, so another needs a new architecture.
SURVEY_CENTRES = "mobilenetv4_conv_small.e2400_r224_in1k"

DEFAULT_WEIGHTS = sorted(
    {FRAMES, NAMES, LOCATING, EMBEDDINGS, FINETUNING, PATCHES, SURVEY_CHIPS, SURVEY_CENTRES}
)

PINNED_REVISIONS = {
    "convnext_tiny.fb_in22k": "342f2588bb2ea79d793d0712c9be16ec6ae0149a",
    "efficientnet_b0.ra_in1k": "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    "inception_resnet_v2.tf_in1k": "836b07d7d599da247de92f148c7a07fda18afced",
    "inception_v4.tf_in1k": "ad5d294cda312745a9afa433e45d9ccd956a1548",
    "mobilenetv2_100.ra_in1k": "5afa12513b048c79b9147a5d210e9bdc50035481",
    "mobilenetv3_large_100.ra_in1k": "96f46a1c52932f27492dff66c72378eb99b443a7",
    "mobilenetv4_conv_small.e2400_r224_in1k": "331fb803779522b685cf942e15f914fb6741c1eb",
    "resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
}


def revision(name: str) -> str:
    """The revision of a full timm name: pinned for the networks that wildsift relies on."""
    return PINNED_REVISIONS.get(name, "main")
