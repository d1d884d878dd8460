"""Sparrow bundles whose networks are simple enough to know their answers."""

import onnx

MANIFEST = """
[model]
id = "{name}"
format = "onnx"
file = "model.onnx"
[preprocessing]
input_size = [{side}, {side}]
layout = "nchw"
{preprocessing}
[inference]
{inference}
[postprocessing]
method = "{method}"
[labels]
file = "labels.txt"
format = "{label_format}"
"""


# The box around the pure red, green and blue of the picture, as classes 0, 1 and 2.
_BLOBS = f"""
    channels = Constant <value_ints = [1]> ()
    total = ReduceSum(image, channels)
    twice = Add(image, image)
    purity = Sub(twice, total)
    least = Constant <value_float = 0.6> ()
    pure = Greater(purity, least)
    blobs = Cast <to = 1> (pure)
    across = ReduceMax <axes = [2], keepdims = 0> (blobs)
    down = ReduceMax <axes = [3], keepdims = 0> (blobs)
    shape = Constant <value_ints = [1, 3, 2, 64]> ()
    joined = Concat <axis = 2> (across, down)
    both = Reshape(joined, shape)
    side = Constant <value_float = 64.0> ()
    rising = Constant <value_floats = {[float(n) for n in range(1, 65)]}> ()
    falling = Constant <value_floats = {[float(n) for n in range(64, 0, -1)]}> ()
    from_start = Mul(both, rising)
    from_end = Mul(both, falling)
    high = ReduceMax <axes = [3], keepdims = 0> (from_start)
    rest = ReduceMax <axes = [3], keepdims = 0> (from_end)
    low = Sub(side, rest)
    middle = Mean(low, high)
    size = Sub(high, low)
    centred = Concat <axis = 2> (middle, size)
    seen = ReduceMax <axes = [2]> (across)
    sure = Constant <value_float = 0.9> ()
    score = Mul(seen, sure)
    classes = Constant <value = float[1, 3, 1] {{0, 1, 2}}> ()
"""
_ENDINGS = {
    "yolo_e2e": "out = Concat <axis = 2> (low, high, score, classes)",
    "rtdetr_topk": """
        shares = Div(centred, side)
        out = Concat <axis = 2> (shares, score, classes)""",
    "megadet_v5a": """
        chances = Constant <value = float[1, 3, 3] {1, 0, 0, 0, 1, 0, 0, 0, 1}> ()
        once = Concat <axis = 2> (centred, score, chances)
        out = Concat <axis = 1> (once, once)""",
    "heatmap_peaks": """
        first = Constant <value_ints = [0]> ()
        red = Gather <axis = 1> (blobs, first)
        out = AveragePool <kernel_shape = [9, 9], pads = [4, 4, 4, 4], count_include_pad = 1> (red)
    """,
}

# Three logits, of which the first and then the second are high for a picture that is red all over.
REDNESS = """
    colour = ReduceMean <axes = [2, 3], keepdims = 0> (image)
    weights = Constant <value = float[3, 3] {20, 16, 0, -20, -16, 0, 0, 0, 0}> ()
    biases = Constant <value_floats = [-10.0, -10.0, 0.0]> ()
    out = Gemm(colour, weights, biases)
"""


def network(steps):
    """An ONNX model from the text of the steps that turn a 64 px `image` into `out`."""
    header = '<ir_version: 8, opset_import: ["" : 13]> net (float[1, 3, 64, 64] image) => (out)'
    return onnx.shape_inference.infer_shapes(onnx.parser.parse_model(f"{header} {{ {steps} }}"))


def write_bundle(folder, model, labels, method, preprocessing, side=64, **more):
    folder.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    more = {"inference": 'strategy = "single"', "label_format": "one_per_line"} | more
    fields = {"name": folder.name, "side": side, "preprocessing": preprocessing, "method": method}
    (folder / "manifest.toml").write_text(MANIFEST.format(**fields, **more))
    (folder / "labels.txt").write_text("\n".join(labels))
    return folder


def blob_detector(folder, method="yolo_e2e", fit="letterbox", extra="", **more):
    """Red is an animal, green a person and blue a vehicle."""
    labels = ["0,animal", "1,person", "2,vehicle"][: 1 if method == "heatmap_peaks" else 3]
    steps = f'method = "{fit}"\nnormalization = "unit"\npad_value = 0.447\n{extra}'
    model = network(_BLOBS + _ENDINGS[method])
    return write_bundle(folder, model, labels, method, steps, label_format="index_name_csv", **more)


# In the form of SpeciesNet's labels, by their common names.
SPECIESNET_LABELS = {
    text.rpartition(";")[2]: f"id;{text}"
    for text in """
mammalia;carnivora;felidae;lynx;lynx;eurasian lynx
mammalia;carnivora;felidae;lynx;rufus;bobcat
mammalia;carnivora;felidae;lynx;;lynx species
mammalia;carnivora;felidae;panthera;leo;lion
mammalia;carnivora;felidae;;;cat family
mammalia;carnivora;otariidae;zalophus;californianus;california sea lion
mammalia;carnivora;canidae;vulpes;vulpes;red fox
mammalia;carnivora;ursidae;ursus;arctos;brown bear
mammalia;carnivora;;;;carnivorous mammal
mammalia;cetartiodactyla;cervidae;capreolus;capreolus;european roe deer
mammalia;cetartiodactyla;cervidae;alces;alces;moose
mammalia;cetartiodactyla;bovidae;cephalophus;dorsalis;bay duiker
mammalia;chiroptera;pteropodidae;pteropus;conspicillatus;spectacled flying fox
aves;passeriformes;corvidae;corvus;corax;common raven
mammalia;primates;hominidae;homo;sapiens;human
;;;;;animal
;;;;;vehicle
;;;;;blank""".strip().splitlines()
}
DEEPFAUNE_LABELS = ["lynx", "fox", "bear", "wolf", "dog", "raccoon dog", "roe deer", "red deer"]
DEEPFAUNE_LABELS += ["moose", "badger", "mustelid", "micromammal", "bird"]


def constant_classifier(folder, labels, logits):
    """It gives the same answer for every picture."""
    weights = ", ".join(["0"] * 3 * len(labels))
    steps = f"""
        colour = ReduceMean <axes = [2, 3], keepdims = 0> (image)
        weights = Constant <value = float[3, {len(labels)}] {{{weights}}}> ()
        biases = Constant <value_floats = {[float(each) for each in logits]}> ()
        out = Gemm(colour, weights, biases)
    """
    preprocessing = 'method = "resize"\nnormalization = "unit"'
    return write_bundle(folder, network(steps), labels, "softmax", preprocessing)
