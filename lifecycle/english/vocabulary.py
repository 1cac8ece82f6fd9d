"""Closed classes of English words. Nothing here is about any one topic."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _forms(text: str) -> dict[str, str]:
    return {form: base for base, *forms in (group.split("/") for group in text.split()) for form in forms}


# Each at the index of its number.
CARDINALS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
ORDINALS = (
    *("zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"),
    *("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"),
    *("seventeenth", "eighteenth", "nineteenth", "twentieth"),
)

AUXILIARIES = _words(
    """am is are was were be been being do does did doing done have has had having can could shall should
    will would might must"""
)
FUNCTION_WORDS = AUXILIARIES | _words(
    """a an the this that these those some any each every all both either neither other others another such
    own same i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her
    hers herself it its itself they them their theirs themselves someone something anything everything
    who whom whose what which when where why how there here
    about across along among around as at by during for from in into like of off on onto out over per
    through to toward towards up upon via with within including regarding according
    and or but nor so yet if then than because since while although though whether however
    not no never without also too very really super just quite only even still much many lot lots
    more most likely probably maybe perhaps possibly ago thing things stuff people individuals folks"""
)
# Verbs whose complement carries the meaning: "went on a hike", "got hurt", "seemed sad".
LIGHT_VERBS = _words("go get make take give seem look feel want")
# In "a lovely old mill" the praise is the speaker's, and no part of the fact.
PRAISE = _words(
    """good great nice cool awesome amazing wonderful fantastic excellent incredible lovely beautiful gorgeous
    cute delicious tasty interesting"""
)

IRREGULAR = _forms(
    """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    choose/chose/chosen come/came draw/drew/drawn drink/drank drive/drove eat/ate/eaten fall/fell/fallen
    feed/fed feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten get/got/gotten
    give/gave/given go/went/gone/goes grow/grew/grown hear/heard hide/hid/hidden hold/held keep/kept
    know/knew/known lead/led lose/lost/loss make/made mean/meant meet/met pay/paid ride/rode/ridden run/ran
    say/said see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung sit/sat sleep/slept speak/spoke/spoken
    spend/spent stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught tell/told think/thought
    throw/threw/thrown understand/understood wear/wore/worn win/won write/wrote/written
    man/men woman/women foot/feet tooth/teeth mouse/mice life/lives"""
)
FAMILIAR = _forms(
    """mother/mom/mum/moms/mums father/dad/dads child/children/kid/kids grandmother/grandma/granny
    grandfather/grandpa dog/pup/pups/puppy/puppies cat/kitten/kittens film/movie/movies
    photo/pic/pics/picture/pictures bike/bicycle/bicycles television/tv holiday/vacation/vacations"""
)

# One member of a class in place of another changes the fact.
RELATIVES = _words(
    """mother father son daughter sister brother aunt uncle cousin niece nephew wife husband grandmother
    grandfather girlfriend boyfriend"""
)
COLOURS = _words("black white grey gray red orange yellow green blue purple pink brown gold silver")
