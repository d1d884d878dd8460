"""The lynx study's 36 networks by its abbreviations, and the published weights of each."""

from dataclasses import dataclass, replace

from wildsift.models.preprocessing import Preprocessing


@dataclass(frozen=True)
class StudyModel:
    """`weights` is a timm or torchvision name, or None where the user must supply a file.

    `origin` says how those weights relate to the makers' own. `tf_slim` is the input of the
    network's release in TensorFlow-Slim, where it has one.
    """

    weights: str | None
    origin: str
    tf_slim: Preprocessing | None = None


PORTED = "the makers' weights, ported"
TIMM = "retrained by timm"
TORCHVISION = "retrained by torchvision"
SUPPLIED = "the TensorFlow-Slim release, from your file"

_INCEPTION_224 = Preprocessing(224, crop_mode="squash", mean=(0.5,) * 3, std=(0.5,) * 3)
_INCEPTION_299 = replace(_INCEPTION_224, side_px=299)
_INCEPTION_331 = replace(_INCEPTION_224, side_px=331)
_VGG = Preprocessing(224, mean=(123.68 / 255, 116.78 / 255, 103.94 / 255), std=(1 / 255,) * 3)
_FILE_224 = StudyModel(None, SUPPLIED, _INCEPTION_224)
_RESNET = f"{TIMM}, with the stride in the 3x3 convolution (v1.5)"

STUDY = {
    "AlxNet": StudyModel("torchvision/alexnet", f"{TORCHVISION}, in its one-tower form"),
    "DnsNet_121": StudyModel("densenet121.tv_in1k", PORTED),
    "DnsNet_161": StudyModel("densenet161.tv_in1k", PORTED),
    "DnsNet_169": StudyModel("densenet169.tv_in1k", PORTED),
    "Inc_Res_v2": StudyModel("inception_resnet_v2.tf_in1k", PORTED, _INCEPTION_299),
    "Inc_v1": StudyModel("torchvision/googlenet", PORTED, _INCEPTION_224),
    "Inc_v2": _FILE_224,
    "Inc_v3": StudyModel("inception_v3.tf_in1k", PORTED, _INCEPTION_299),
    "Inc_v4": StudyModel("inception_v4.tf_in1k", PORTED, _INCEPTION_299),
    "Mob_v1_0.25": _FILE_224,
    "Mob_v1_0.50": _FILE_224,
    "Mob_v1_0.75": _FILE_224,
    "Mob_v1_1.0": StudyModel("mobilenetv1_100.ra4_e3600_r224_in1k", TIMM, _INCEPTION_224),
    "Mob_v2_0.35": _FILE_224,
    "Mob_v2_0.50": StudyModel("mobilenetv2_050.lamb_in1k", TIMM, _INCEPTION_224),
    "Mob_v2_0.75": _FILE_224,
    "Mob_v2_1.0": StudyModel("mobilenetv2_100.ra_in1k", TIMM, _INCEPTION_224),
    "Mob_v2_1.3": _FILE_224,
    "Mob_v2_1.4": StudyModel("mobilenetv2_140.ra_in1k", TIMM, _INCEPTION_224),
    "Mob_v3_lrg": StudyModel("tf_mobilenetv3_large_100.in1k", PORTED, _INCEPTION_224),
    "Mob_v3_lrgm": StudyModel("tf_mobilenetv3_large_minimal_100.in1k", PORTED, _INCEPTION_224),
    "Mob_v3_sml": StudyModel("tf_mobilenetv3_small_100.in1k", PORTED, _INCEPTION_224),
    "Mob_v3_smlm": StudyModel("tf_mobilenetv3_small_minimal_100.in1k", PORTED, _INCEPTION_224),
    "Ns_lrg": StudyModel("nasnetalarge.tf_in1k", PORTED, _INCEPTION_331),
    "Ns_mob": _FILE_224,
    "Pns_lrg": StudyModel("pnasnet5large.tf_in1k", PORTED, _INCEPTION_331),
    "Pns_mob": _FILE_224,
    "Rs_v1_50": StudyModel("resnet50.a1_in1k", _RESNET, _VGG),
    "Rs_v1_101": StudyModel("resnet101.a1_in1k", _RESNET, _VGG),
    "Rs_v1_152": StudyModel("resnet152.a1_in1k", _RESNET, _VGG),
    "Rs_v2_50": StudyModel("resnetv2_50.a1h_in1k", TIMM, _INCEPTION_299),
    "Rs_v2_101": StudyModel("resnetv2_101.a1h_in1k", TIMM, _INCEPTION_299),
    "Rs_v2_152": StudyModel(None, SUPPLIED, _INCEPTION_299),
    "Vgg_16": StudyModel("vgg16.tv_in1k", TORCHVISION, _VGG),
    "Vgg_19": StudyModel("vgg19.tv_in1k", TORCHVISION, _VGG),
    "Xcp_v1": StudyModel("legacy_xception.tf_in1k", PORTED),
}

TF_SLIM_LICENCE = "apache-2.0"
