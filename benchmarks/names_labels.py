"""Which names of the built-in list fit which class of photos. Model-labelled."""

WANG = {
    "africa": "portraits, group photos, villages, huts, dancing",
    "beach": "beaches, coasts, sea, waves, islands, landscapes",
    "buildings": "buildings, ruins, monuments, columns, arches, palaces, towns",
    "buses": "buses, double-decker buses, vehicles",
    "dinosaurs": "dinosaurs, animals, reptiles, drawings",
    "elephants": "elephants, wildlife, animals, savanna",
    "flowers": "flowers, plants, roses, red flowers, pink flowers, yellow flowers",
    "food": "food, buffets, fruit, vegetables",
    "horses": "horses, foals, animals, farm animals",
    "mountains": "mountains, snowy peaks, glaciers, snow, landscapes, valleys",
}
_FLOWERS = [
    "daffodils, yellow flowers",
    "snowdrops, white flowers",
    "lily of the valley, white flowers",
    "bluebells, purple flowers",
    "crocuses, purple flowers",
    "irises, purple flowers",
    "lilies",
    "tulips, yellow flowers",
    "purple flowers",  # fritillary
    "sunflowers, yellow flowers",
    "daisies, white flowers",
    "yellow flowers",  # coltsfoot
    "dandelions, yellow flowers",
    "primroses, yellow flowers",  # cowslip
    "buttercups, yellow flowers",
    "anemones, white flowers",
    "pansies, purple flowers",
]
FITTING = {
    "wang": {label: names.split(", ") for label, names in WANG.items()},
    "flowers17": {
        f"c{number:02}": ["flowers", "plants", *names.split(", ")]
        for number, names in enumerate(_FLOWERS)
    },
}
