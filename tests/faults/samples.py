"""A small sound file of each text format. Files in one folder are read together."""

import json

_BOX = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.5, 0.5]}
_LYNX = "id;mammalia;carnivora;felidae;lynx;lynx;lynx"
_COCO = {
    "images": [
        {"id": 1, "file_name": "1.jpg", "width": 64, "height": 48, "datetime": "2024-03-01"}
    ],
    "categories": [{"id": 1, "name": "lynx"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "count": 2},
        {"image_id": 1, "category_id": 1, "bbox": [2, 3, 4, 5], "score": 0.5},
        {"image_id": 1, "category_id": 1, "segmentation": [[1, 2, 3, 4, 5, 6]], "iscrowd": 0},
    ],
}
_REGION = {"x": 1, "y": 2, "width": 3, "height": 4, "rotation": 5, "rectanglelabels": ["lynx"]}
_RESULT = {"type": "rectanglelabels", "value": _REGION, "original_width": 4, "original_height": 3}
_TIME = "2024-03-01T10:00:00+01:00"

_DOCUMENTS = {
    "labels-coco/a.json": _COCO,
    "boxes-coco/a.json": _COCO,
    "boxes-studio/a.json": [{"data": {"image": "/1.jpg"}, "annotations": [{"result": [_RESULT]}]}],
    "labels-dp/datapackage.json": {"resources": [{"name": "media", "path": "media.csv"}]},
    "results-md/a.json": {
        "info": {"detector_metadata": {"typical_detection_threshold": 0.2}},
        "classification_categories": {"0": "lynx"},
        "images": [
            {"file": "1.jpg", "detections": [_BOX | {"classifications": [["0", 0.8]]}]},
            {"file": "2.avi", "frame_rate": 30, "detections": [_BOX | {"frame_number": 3}]},
            {"file": "3.jpg", "failure": "cut"},
        ],
    },
    "results-speciesnet/a.json": {
        "predictions": [
            {"filepath": "1.jpg", "prediction": _LYNX, "prediction_score": 0.9},
            {"filepath": "2.jpg", "classifications": {"classes": [_LYNX], "scores": [0.8]}},
            {"filepath": "3.jpg", "detections": [_BOX], "failures": ["CLASSIFIER"]},
        ]
    },
}

TEXTS = {name: json.dumps(document) for name, document in _DOCUMENTS.items()} | {
    "labels-sheet/a.csv": 'folder,file,label,count\na,1.jpg,"lynx, fox",2\nb,2.jpg,empty,\n',
    "labels-timelapse/a.csv": "File,RelativePath,DateTime,Species,Count,Empty\n"
    "1.jpg,a,2024-03-01 10:00:00,lynx,1,false\n",
    "labels-camtrapr/a.csv": "Station,Species,DateTimeOriginal,Directory,FileName\n"
    "a,lynx,2024-03-01 10:00:00,a,1.jpg\n",
    "labels-insights/images.csv": "deployment_id,image_id,filename,wi_taxon_id,genus,species,"
    "common_name,timestamp,is_blank,identified_by,number_of_objects\n"
    "a,7,1.jpg,x,Lynx,lynx,Lynx,2024-03-01 10:00:00,0,Ana,1\n",
    "labels-dp/deployments.csv": "deploymentID,latitude,longitude,deploymentStart,deploymentEnd\n"
    f"a,45.1,14.2,{_TIME},{_TIME}\n",
    "labels-dp/media.csv": f"mediaID,deploymentID,timestamp,filePath\n7,a,{_TIME},a/1.jpg\n",
    "labels-dp/observations.csv": "observationID,deploymentID,mediaID,eventStart,eventEnd,"
    "observationLevel,observationType,scientificName,count\n"
    f"1,a,,{_TIME},{_TIME},event,animal,Lynx lynx,1\n",
    "results-table/a.csv": "file;verdict;target_score;label\n1.jpg;occupied;0,9;lynx\n2.jpg;;5%;\n",
    "counts/a.csv": "model,tp,tn,fp,fn\nfirst,1,2,3,4\n",
    "deployments/a.csv": "camera,latitude,longitude,start,end,time zone,Problem1_from\n"
    f"a,45.1,14.2,{_TIME},21/03/2024,Europe/Zagreb,2024-03-05\n",
    "flight/a.csv": "time,lat,lon,height_ft,yaw\n"
    "2024-03-01T10:00:00,1,2,300,350\n2024-03-01T10:00:02,1.1,2,310,10\n",
    "classes/a.csv": "class,becomes,group\ncattle,cow,livestock\nrock,drop,\n",
    "boxes-table/a.csv": "file,label,x_min,y_min,x_max,y_max,width,height,score\n"
    "1.jpg,lynx,1,2,3,4,64,48,0.5\n",
    "boxes-yolo/1.txt": "0 0.5 0.5 0.1 0.1 0.9\n1 0.1 0.1 0.2 0.1 0.2 0.2\n",
    "boxes-yolo/data.yaml": "nc: 2\nnames:\n  0 : lynx\n  1 : fox\n",
    "boxes-voc/1.xml": "<annotation><size><width>64</width><height>48</height></size><object>"
    "<name>lynx</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox>"
    "</object></annotation>",
    "boxes-cvat/a.xml": '<annotations><image name="1.jpg" width="64" height="48">'
    '<box label="lynx" xtl="1" ytl="2" xbr="3" ybr="4" rotation="5"/>'
    '<polygon label="fox" points="1,2;3,4;5,6"/></image></annotations>',
}

XMP = (
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:drone-dji="d" '
    b'xmlns:k="http://www.digikam.org/ns/1.0/" drone-dji:RelativeAltitude="+50.1">'
    b"<k:TagsList><rdf:li>Species/Lynx</rdf:li></k:TagsList></rdf:RDF>"
)
