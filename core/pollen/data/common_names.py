"""English names of the main pollen taxa of Europe and northern Asia, for display. The list is model-labelled."""

import re

_NAMES = """
    Abies: fir, Acer: maple, Alnus: alder, Alnus alnobetula: green alder, Amaranthaceae: goosefoots,
    Ambrosia: ragweed, Apiaceae: carrot family, Arbutus: strawberry tree, Argania: argan, Artemisia: wormwood,
    Asteraceae: daisy family, Asteraceae Liguliflorae: dandelion group, Asteroideae: daisy group, Betula: birch,
    Betula Chamaebetula: dwarf birch, Betula nana: dwarf birch, Boraginaceae: borage family,
    Brassicaceae: cabbage family, Buxus: box, Calluna: heather, Campanulaceae: bellflowers,
    Caprifoliaceae: honeysuckle family, Carduoideae: thistles, Carpinus: hornbeam,
    Carpinus orientalis Ostrya: hop hornbeam group, Caryophyllaceae: pink family, Castanea: chestnut, Cedrus: cedar,
    Centaurea: knapweed, Cerealia: cereals, Chenopodiaceae: goosefoots, Cichorioideae: dandelion group,
    Cistaceae: rock rose family, Cistus: rock rose, Compositae: daisy family, Corylus: hazel,
    Crassulaceae: stonecrops, Cruciferae: cabbage family, Cupressaceae: cypress family, Cyperaceae: sedges,
    Dennstaedtiaceae: bracken family, Empetrum: crowberry, Ephedra: joint pine, Equisetum: horsetail, Erica: heath,
    Ericaceae: heath family, Fabaceae: pea family, Fagus: beech, Filipendula: meadowsweet, Fraxinus: ash,
    Genisteae: brooms and gorse, Gentianaceae: gentians, Gramineae: grasses, Hedera: ivy, Helianthemum: sun rose,
    Hippophae: sea buckthorn, Ilex: holly, Juglans: walnut, Juniperus: juniper, Lamiaceae: mint family, Larix: larch,
    Liliaceae: lily family, Lycopodium: clubmoss, Myrica: bog myrtle, Olea: olive, Oleaceae: olive family,
    Ophioglossaceae: adder's tongues, Ostrya: hop hornbeam, Oxyria Rumex: sorrels, Phillyrea: mock privet,
    Picea: spruce, Pinus: pine, Pinus diploxylon: hard pines, Pinus haploxylon: soft pines,
    Pistacia: mastic and terebinth, Plantaginaceae: plantain family, Plantago: plantain, Platanus: plane,
    Plumbaginaceae: thrift family, Poaceae: grasses, Polemoniaceae: phlox family, Polygonaceae: knotweed family,
    Polygonum: knotgrass, Polypodiales: ferns, Populus: poplar, Potentilla: cinquefoil, Prunus: cherries and plums,
    Pteridium: bracken, Quercus: oak, Ranunculaceae: buttercup family, Ranunculus: buttercup, Rosaceae: rose family,
    Rubiaceae: bedstraw family, Rumex: docks, Salix: willow, Sambucus: elder, Sanguisorba: burnet,
    Scrophulariaceae: figwort family, Secale: rye, Sphagnum: bog moss, Tamarix: tamarisk, Taxus: yew,
    Thalictrum: meadow rue, Tilia: lime, Ulmus: elm, Umbelliferae: carrot family, Urtica: nettle,
    Urticaceae: nettle family, Vaccinium: bilberry, Vitis: vine
"""
_COMMON = {latin.casefold(): english for latin, english in re.findall(r"(\w[\w ]*): ([\w' ]+)", _NAMES)}


def with_common_name(taxon: str) -> str:
    """The name with its English one, or else that of its genus. A name that joins several taxa is left as it is.

    >>> [with_common_name(name) for name in ("Betula", "Pinus (diploxylon)", "Quercus ilex-type", "Corylus/Myrica")]
    ['Betula (birch)', 'Pinus (diploxylon; hard pines)', 'Quercus ilex-type (oak)', 'Corylus/Myrica']
    """
    first, *others = re.findall(r"[^\W\d_]+", taxon) or [""]
    english = _COMMON.get(" ".join([first, *others]).casefold())
    if not re.search(r"[/+&,]", taxon) and all(map(str.islower, others)):
        english = english or _COMMON.get(first.casefold())
    if not english or english in taxon.casefold():
        return taxon
    return f"{taxon[:-1]}; {english})" if taxon.endswith(")") else f"{taxon} ({english})"
