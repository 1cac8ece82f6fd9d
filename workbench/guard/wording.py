"""Words that an honest writer adds when it retells what somebody said."""

from workbench.guard.language import terms

# They report speech or an attitude, or name a thing by its class. None is a detail that one would ask about.
# The entailment model still reads them, so "loves" in place of "hates" doesn't pass for being here.
RETELLING = terms(
    """say tell hear ask mention state note comment remark discuss talk describe explain express convey
    share show indicate emphasize highlight stress acknowledge agree assure reassure advise suggest
    recommend encourage compliment praise congratulate commend thank offer invite refer reference compare
    recall reminisce reflect reveal confirm inform respond response inquire announce report conversation
    discussion exchange according believe think feel find consider see view regard know realize recognize
    understand learn discover value appreciate appreciation admire admiration respect cherish treasure
    enjoy enjoyment like love favorite empathize resonate relate interest curious keen eager enthusiastic
    enthusiasm passion passionate grateful gratitude willing willingness open determined motivated
    motivation inspired inspiration supportive plan aim aspire hope intend want wish seek look forward
    anticipate expect try focus prioritize pursue be become remain continue stay keep start begin go come
    get make do take give bring put use have own hold attend participate engage involve visit spend
    experience face undergo receive provide help allow let serve act cause lead include feature
    incorporate base call name create work symbolize symbol represent showcase seem appear mean meaning
    meaningful matter activity experience event thing item something anything everything someone everyone
    people person individual other oneself one way part aspect kind type form sense source role purpose
    reason issue opportunity chance collection member age outcome success commitment ability lack need
    stem organize prepare situation moment time occasion effort impact effect importance important
    essential significant key recent current present past previous future upcoming new particular
    especially specific special general various several many much lot multiple certain personal positive
    great good well often always still recently currently previously particularly specifically personally
    significantly greatly deeply highly during after before while since until despite because though
    although even both each either between among amid amidst along around towards toward throughout upon
    within via per regarding together most"""
)
# As in "Ana and Bo caught up on 8 May", which the transcript shows without saying it.
CONVERSING = terms("conversation converse chat talk speak spoke catch caught reconnect each other")
