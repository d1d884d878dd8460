import io

import numpy as np
import timm
import torch
from PIL import Image

from tests.survey.herds import herd
from wildsift.survey import networks
from wildsift.survey.card import Architecture, Card
from wildsift.survey.detector import Detector, pack


def test_the_reference_network_takes_timms_backbone_learns_and_detects(monkeypatch):
    """With random weights in place of the published 180 MB."""
    torch.manual_seed(0)
    backbone = timm.create_model("resnet101")
    monkeypatch.setattr(networks, "load_timm", lambda _: backbone)
    network = networks.build(Architecture.FASTER_RCNN, 1, pretrained=True)
    assert network.rcnn.backbone.body.layer3[22].conv2.weight.equal(
        backbone.layer3[22].conv2.weight
    )

    pixels, truth = herd(0, (96, 96))
    network.loss(pixels[None], [(truth.xyxy_px, np.zeros(len(truth), np.intp))]).backward()
    assert network.rcnn.roi_heads.box_predictor.cls_score.weight.grad.abs().sum() > 0

    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    detector = Detector(pack(Card(Architecture.FASTER_RCNN, ["cow"], 0.5, 30, 40), weights))
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    found = detector.detect(file.getvalue()).boxes
    assert set(found.labels) == {"cow"}
    assert 48 < found.xyxy_px.max() <= 96
