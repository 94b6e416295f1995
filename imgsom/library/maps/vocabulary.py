"""The names that a map may carry. Model-written.

They are subjects and scenes. None is a person or tells of people's race, religion, health, age,
sex or the like, so places of worship and of care are left out. So are apes and monkeys: a model
that mistakes people for them must have no such word to show.
"""

_KINDS = {
    "animals": "birds, pets, farm animals, wildlife, insects, sea life, reptiles, horses",
    "pets": "dogs, puppies, cats, kittens, rabbits, hamsters",
    "farm animals": "cattle, sheep, goats, chickens, llamas",
    "horses": "foals, horse riding",
    "wildlife": "elephants, lions, tigers, leopards, zebras, giraffes, deer, antelopes, bears,"
    " foxes, wolves, squirrels, camels, kangaroos, rhinos, hippos, bison, pandas, seals",
    "birds": "ducks, swans, geese, gulls, owls, eagles, parrots, penguins, flamingos, pigeons,"
    " herons, peacocks, songbirds, hummingbirds",
    "insects": "butterflies, bees, dragonflies, beetles, spiders, caterpillars",
    "reptiles": "lizards, snakes, turtles, crocodiles",
    "sea life": "fish, coral reefs, dolphins, whales, sharks, jellyfish, starfish, seashells,"
    " sea anemones",
    "plants": "flowers, trees, leaves, cacti, ferns, moss, grass, houseplants, mushrooms",
    "trees": "palm trees, pine trees, blossom, autumn leaves, tree trunks",
    "flowers": "roses, tulips, sunflowers, daisies, daffodils, lilies, orchids, irises, poppies,"
    " dandelions, lavender, pansies, crocuses, snowdrops, bluebells, buttercups, dahlias,"
    " hydrangeas, water lilies, hibiscus, peonies, carnations, marigolds, primroses, anemones,"
    " lily of the valley, wildflowers, bouquets, yellow flowers, white flowers, red flowers,"
    " pink flowers, purple flowers",
    "landscapes": "mountains, countryside, forests, deserts, coasts, lakes, rivers, waterfalls,"
    " canyons, caves, rocks, snow, wetlands, savanna",
    "mountains": "snowy peaks, glaciers, volcanoes, valleys",
    "countryside": "fields, meadows, hills, farms, vineyards, country roads, rice terraces",
    "forests": "jungle, forest paths",
    "deserts": "sand dunes",
    "coasts": "beaches, sea, cliffs, islands, waves, harbours, piers, lighthouses",
    "sky": "clouds, sunsets, rainbows, night sky, moon, northern lights, lightning",
    "buildings": "houses, skyscrapers, castles, palaces, towers, ruins, monuments, bridges, huts,"
    " barns, windmills, factories, stadiums, arches, columns, doors, windows, rooftops, pyramids",
    "towns": "streets, skylines, villages, town squares, alleys, canals, markets, shop fronts,"
    " city at night, building sites, railway stations, airports, car parks, fountains",
    "parks": "gardens, playgrounds, ponds, swimming pools, funfairs, campsites",
    "interiors": "kitchens, living rooms, bedrooms, bathrooms, offices, classrooms, restaurants,"
    " shops, museums, libraries, workshops, staircases, corridors, gyms",
    "vehicles": "cars, buses, trains, lorries, motorbikes, bicycles, tractors,"
    " vans, diggers, fire engines",
    "cars": "vintage cars, racing cars, dashboards",
    "buses": "double-decker buses",
    "trains": "trams, steam trains",
    "boats": "sailing boats, ships, kayaks, fishing boats",
    "aircraft": "aeroplanes, helicopters, hot-air balloons",
    "food": "fruit, vegetables, desserts, bread, cheese, pizza, pasta, salads, soup, sandwiches,"
    " burgers, sushi, seafood, meat, noodles, rice dishes, breakfast, barbecues, buffets, spices",
    "fruit": "apples, berries, citrus fruit, grapes, bananas",
    "desserts": "cakes, biscuits, ice cream, pastries, chocolate",
    "drinks": "coffee, tea, wine, beer, cocktails",
    "sports": "football, basketball, tennis, golf, baseball, skiing, surfing, swimming, cycling,"
    " running, climbing, hiking, skating, skateboarding, scuba diving, fishing",
    "events": "weddings, parties, concerts, parades, fireworks, bonfires, picnics, meetings,"
    " dancing, theatre, graduations",
    "portraits": "selfies, group photos",
    "art": "paintings, drawings, sculptures, graffiti, mosaics, cartoons, carvings, pottery",
    "documents": "receipts, handwriting, screenshots, maps, charts, whiteboards, book covers,"
    " posters, tickets, menus, sheet music, forms",
    "signs": "road signs, neon signs, logos",
    "furniture": "chairs, tables, sofas, shelves, lamps",
    "clothes": "shoes, hats, bags, dresses, shirts, jewellery, watches, glasses",
    "electronics": "computers, phones, cameras, circuit boards, televisions, headphones",
    "toys": "dolls, teddy bears, building bricks, board games, balloons",
    "musical instruments": "guitars, pianos, drums, violins",
    "textures": "brick walls, wood grain, fabric, gravel, tiles, patterns",
}
_OTHERS = (
    "dinosaurs, frogs, snails, underwater, aerial views, fog, ice, fire, roads, fences, books,"
    " tools, machines, bottles, tableware, baskets, candles, clocks, coins, stamps, flags, gifts"
)

_UNSHOWN_BUILDINGS = ["churches", "mosques", "temples", "hospitals"]
_UNSHOWN_PEOPLE = [
    *("a person", "people", "a face", "a child", "a family", "a crowd", "a hand", "a body"),
    *("people at work", "people in costume"),
]

NARROWER = {broad: narrow.split(", ") for broad, narrow in _KINDS.items()}
"""A photo of one of these is also a photo of their heading."""
NAMES = sorted(set(NARROWER).union(*NARROWER.values(), _OTHERS.split(", ")))
NARROWER["buildings"] += _UNSHOWN_BUILDINGS
DECOYS = [*_UNSHOWN_PEOPLE, *_UNSHOWN_BUILDINGS, "monkeys", "a blur", "darkness", "a plain colour"]
"""Never shown. They take the votes of photos that would otherwise get the least wrong name."""


def with_narrower(name: str) -> list[str]:
    return [name, *(kind for one in NARROWER.get(name, ()) for kind in with_narrower(one))]


PEOPLE = [*_UNSHOWN_PEOPLE, *with_narrower("portraits")]
ANIMALS = with_narrower("animals")
"""These keep their distance from photos of PEOPLE."""
