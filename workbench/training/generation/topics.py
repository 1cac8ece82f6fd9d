"""What generated people talk about. Model-written, and fictional.

Every list is shared out among the splits: see `share` in conversations.py.
"""

from dataclasses import dataclass

from strategies.speakermem.entries import Layer


@dataclass(frozen=True, slots=True)
class Topic:
    entry: str
    question: str
    values: str  # separated by commas
    phrasings: tuple[str, ...]  # one's own words and hearsay alike: {who} is "I" or a name
    utype: str = "fact"
    layer: Layer = Layer.CORE


NAMES = """Ana, Bo, Chen, Dara, Emeka, Farah, Goran, Hana, Ivo, Jun, Kofi, Lena, Mateo, Nia, Omar, Priya,
Quinn, Rosa, Sami, Tomas, Uma, Vera, Wren, Ximena, Yusuf, Zoe, Aldo, Bea, Carl, Dina, Elias, Fleur, Gus,
Hugo, Ines, Jonas, Kira, Luca, Mira, Nils, Olga, Pavel, Rhea, Sven, Tara, Ugo, Viktor, Willa, Yara, Zane,
Amir, Bruno, Clara, Dev, Edith, Felix, Greta, Henry, Iris, Jamal"""

PERSONAL = (
    Topic(
        "{who} lives in {value}.",
        "Where does {who} live?",
        "Porto, Leeds, Oslo, Lyon, Turin, Ghent, Cork, Graz, Malmo, Bilbao, Lagos, Osaka, Denver, Perth, "
        "Quito, Pune, Tartu, Basel, Austin, Nairobi",
        (
            "{who} live{s} in {value}",
            "{who} {is} based in {value}",
            "{whose} home is in {value}",
            "{who} {is} settled in {value}",
            "{who} {has} a flat in {value}",
        ),
    ),
    Topic(
        "{who} works as a {value}.",
        "What is {whose} job?",
        "nurse, baker, pilot, plumber, teacher, lawyer, dentist, florist, welder, translator, chemist, "
        "tailor, farmer, librarian, surveyor, midwife, carpenter, journalist, vet, bus driver",
        (
            "{who} work{s} as a {value}",
            "{who} {is} a {value} by trade",
            "{who} {has} a job as a {value}",
            "{who} {is} employed as a {value}",
            "{who} earn{s} a living as a {value}",
        ),
    ),
    Topic(
        "{whose} favourite food is {value}.",
        "What is {whose} favourite food?",
        "ramen, paella, falafel, risotto, pizza, curry, sushi, goulash, lasagne, dumplings, pancakes, "
        "chowder, couscous, tacos, moussaka, fondue, pho, biryani, gnocchi, lentil soup",
        (
            "{whose} favourite food is {value}",
            "{who} love{s} {value} more than any other dish",
            "{who} like{s} to eat {value} best",
            "{whose} top dish is {value}",
            "{who} would pick {value} over any other meal",
        ),
        "stance",
    ),
    Topic(
        "{who} is learning {value}.",
        "Which language is {who} learning?",
        "Welsh, Korean, Polish, Greek, Hindi, Dutch, Swahili, Czech, Finnish, Turkish, Arabic, Danish, "
        "Thai, Basque, Italian, Hebrew, Tamil, Latin, Persian, Hungarian",
        (
            "{who} {is} learning {value}",
            "{who} take{s} {value} lessons",
            "{who} {is} studying {value}",
            "{who} attend{s} a {value} class",
            "{who} {is} trying to pick up {value}",
        ),
    ),
    Topic(
        "{who} plays the {value}.",
        "Which instrument does {who} play?",
        "cello, flute, banjo, oboe, piano, harp, trumpet, viola, drums, clarinet, guitar, tuba, violin, "
        "accordion, ukulele, bassoon, trombone, sitar, organ, mandolin",
        (
            "{who} play{s} the {value}",
            "{whose} instrument is the {value}",
            "{who} practise{s} the {value} daily",
            "{who} perform{s} on the {value}",
            "{who} make{s} music on the {value}",
        ),
    ),
    Topic(
        "{whose} sport is {value}.",
        "What is {whose} sport?",
        "tennis, rowing, judo, hockey, fencing, rugby, squash, archery, cycling, golf, boxing, cricket, "
        "climbing, netball, swimming, karate, sailing, handball, skiing, badminton",
        (
            "{whose} sport is {value}",
            "{who} train{s} in {value} every week",
            "{who} keep{s} fit with {value}",
            "{who} compete{s} in {value}",
            "{who} belong{s} to a club for {value}",
        ),
    ),
)

SHARED = (
    Topic(
        "The group will meet at the {value}.",
        "Where will the group meet?",
        "library, harbour, museum, bakery, station, park, town hall, boathouse, market, cinema, school, "
        "gallery, old mill, chapel, stadium, pier, zoo, theatre, lighthouse, castle",
        (
            "we will meet at the {value}",
            "we agreed to meet at the {value}",
            "our meeting place is the {value}",
            "we all gather at the {value}",
            "the vote for our venue went to the {value}",
        ),
        "decision",
        Layer.INTERACTION,
    ),
    Topic(
        "The group's trip goes to {value}.",
        "Where does the group's trip go?",
        "Malta, Peru, Iceland, Crete, Nepal, Morocco, Sicily, Chile, Norway, Vietnam, Jordan, Cuba, Kenya, "
        "Corsica, Canada, Bali, Mexico, Slovenia, Egypt, Fiji",
        (
            "our trip goes to {value}",
            "we decided to travel to {value}",
            "we chose {value} for the trip",
            "we are all flying to {value}",
            "we settled on {value} for our holiday",
        ),
        "decision",
        Layer.INTERACTION,
    ),
    Topic(
        "The group always ends its meetings with {value}.",
        "What does the group end its meetings with?",
        "tea, a song, a quiz, cake, a walk, a toast, chess, a photo, cocoa, a poem, cards, a raffle, darts, "
        "a joke, coffee, a dance, dominoes, a story, biscuits, a riddle",
        (
            "we always end our meetings with {value}",
            "our custom is to finish with {value}",
            "as a rule we close each meeting with {value}",
            "our meetings always wrap up with {value}",
            "it is our tradition to round off with {value}",
        ),
        "observation",
        Layer.INSIGHT,
    ),
)

TOLD = ("{}.", "By the way, {}.", "Did I mention that {}?", "Just so you know, {}.", "For the record, {}.")
HEARD = ("I heard that {}.", "Apparently {}.", "Did you know that {}?", "I am told {}.", "Word is that {}.")
CHANGED = (
    "Things have changed: {} now.",
    "An update: {} now.",
    "Forget the old news, {} from now on.",
    "That is out of date, {} now.",
    "Scratch the earlier one, {} these days.",
)
SMALL_TALK = """Good morning all!, How is everyone?, Ha ha., That sounds nice., Sorry I am late.,
What a grey day., Thanks for that., See you soon., Anyone around?, Good to know., Oh really?, Hello again.,
Back in a minute., Lovely., My phone is nearly dead., Talk later., No way!, Same here., What did I miss?,
Fair enough., Have a good one., Hi {other}!, How are you {other}?, Nice one {other}., Long day today.,
Cheers {other}., Is it raining there?, Well well., Got it., Welcome back {other}."""
