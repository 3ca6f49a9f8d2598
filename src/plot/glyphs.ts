/*! Outlines derived from the typeface Inter.

Copyright 2016-2022 The Inter Project Authors (https://github.com/rsms/inter)

This Font Software is licensed under the SIL Open Font License, Version 1.1.

PREAMBLE
The goals of the Open Font License (OFL) are to stimulate worldwide
development of collaborative font projects, to support the font
creation efforts of academic and linguistic communities, and to
provide a free and open framework in which fonts may be shared and
improved in partnership with others.

The OFL allows the licensed fonts to be used, studied, modified and
redistributed freely as long as they are not sold by themselves. The
fonts, including any derivative works, can be bundled, embedded,
redistributed and/or sold with any software provided that any
reserved names are not used by derivative works. The fonts and
derivatives, however, cannot be released under any other type of
license. The requirement for fonts to remain under this license
does not apply to any document created using the fonts or their
derivatives.

DEFINITIONS
Font Software refers to the set of files released by the
Copyright Holder(s) under this license and clearly marked as such.
This may include source files, build scripts and documentation.

Reserved Font Name refers to any names specified as such after
the copyright statement(s).

Original Version refers to the collection of Font Software
components as distributed by the Copyright Holder(s).

Modified Version refers to any derivative made by adding to,
deleting, or substituting in part or in whole any of the components
of the Original Version, by changing formats or by porting the Font
Software to a new environment.

Author refers to any designer, engineer, programmer, technical
writer or other person who contributed to the Font Software.

PERMISSION & CONDITIONS
Permission is hereby granted, free of charge, to any person
obtaining a copy of the Font Software, to use, study, copy, merge,
embed, modify, redistribute, and sell modified and unmodified copies
of the Font Software, subject to the following conditions:

1) Neither the Font Software nor any of its individual components,
   in Original or Modified Versions, may be sold by itself.

2) Original or Modified Versions of the Font Software may be bundled,
   redistributed and/or sold with any software, provided that each
   copy contains the above copyright notice and this license. These
   can be included either as stand-alone text files, human-readable
   headers or in the appropriate machine-readable metadata fields
   within text or binary files as long as those fields can be easily
   viewed by the user.

3) No Modified Version of the Font Software may use the Reserved Font
   Name(s) unless explicit written permission is granted by the
   corresponding Copyright Holder. This restriction only applies to
   the primary font name as presented to the users.

4) The name(s) of the Copyright Holder(s) or the Author(s) of the
   Font Software shall not be used to promote, endorse or advertise
   any Modified Version, except to acknowledge the contribution(s)
   of the Copyright Holder(s) and the Author(s) or with their
   explicit written permission.

5) The Font Software, modified or unmodified, in part or in whole,
   must be distributed entirely under this license, and must not be
   distributed under any other license. The requirement for fonts to
   remain under this license does not apply to any document created
   using the Font Software.

TERMINATION
This license becomes null and void if any of the above conditions
are not met.

DISCLAIMER
THE FONT SOFTWARE IS PROVIDED AS IS, WITHOUT WARRANTY OF ANY KIND,
EXPRESS OR IMPLIED, INCLUDING BUT NOT LIMITED TO ANY WARRANTIES OF
MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT
OF COPYRIGHT, PATENT, TRADEMARK, OR OTHER RIGHT. IN NO EVENT SHALL
THE COPYRIGHT HOLDER BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, INCLUDING ANY GENERAL, SPECIAL, INDIRECT, INCIDENTAL, OR
CONSEQUENTIAL DAMAGES, WHETHER IN AN ACTION OF CONTRACT, TORT OR
OTHERWISE, ARISING FROM, OUT OF THE USE OR INABILITY TO USE THE FONT
SOFTWARE OR FROM OTHER DEALINGS IN THE FONT SOFTWARE.
*/
// Written by scripts/make-font.py.

export const CAP_HEIGHT = 330;

/** Each number is two digits of base 36, less this. */
export const ORIGIN = 400;

/** A character's advance, then its polygons as x and y in turn, with spaces between. */
export const GLYPHS: ReadonlyMap<string, string> = new Map([
  [" ", "eo"],
  ["!", "em dhkac9kaccdpdedp cvb1dgbadobudgcfcvcncbcfc2bucbbacvb1"],
  ['"', "g7 d0kac0kac0h5d0h5 fakaebkaebh5fah5"],
  [
    "#",
    "j2 fib4geb4gtdoi6doibekgyekhcguipguiuhqhhhqhwkah0kaglhqe9hqeokadskaddhqc0hqbvgud8gucuekbhekbcdocpdocab4d6b4dldofxdo dqeke4gugggug2ek",
  ],
  [
    "$",
    "j5 er9zfi9zfiazgrb8hobti9cmigdmi6ephiffgofvfvg4fig8fijfgdj6gyiph8i0ibi0i3iwhijngmk6fikefilferlferkedpk4cujlcaitc3hucdgsd6g0effherfderbzdwc7dacpczdhbudhc3cicobqdlb7eraz fibzfif5fjf5ggeuh4edhddmh4ctghc9fibz ergfe2gpdfh5d5hwddimdxj4erje",
  ],
  [
    "%",
    "ld gqcugybxhkb9ijazjib9k3bxkbcukbdbk3e9jiewijf6hkewgye9gqdb c6i3cdh5czgidyg8exgifjh5fqi3fqikfjjheyk5dykfczk5cejhc6ik cib4djb4jukaitka hndbhve2ijeej7e2jedbjecuj7c3ijbrhuc3hncu d3ikdajbdyjnenjbetiketi3emhcdyh0dahcd3i3",
  ],
  [
    "&",
    "j6 eoazfjb3gdbeh2bwhpb4izb4hpcoi2d7ice0igf4hff4hbe9h1dhf1fxfqgfgdh0gshogxiggojefwk4eqkddjk4csjeciiacnhjd0gtdkg3cmfcc0ejbrdkbycjcjbqdgb6eoaz gfcofvc9fac0enbxdpc5d2crcudkcxdxd9egdwf2e8fb eegpdzh8dohrdkiadwj3erjgfkj5fvigfmhpf0h5",
  ],
  ["'", "dx d0kac0kac0h5d0h5"],
  ["(", "fo cgezcjdocrcgd3bbdka9e699f399ela3e6b6ducedmdodkezdmgaduhle6iteljvf3kpe6kpdkjqd3incrhicjgacgez"],
  [")", "fo eceze9gae2hidpind8jqcnkpbpkpc7jvcmitcyhld6gad9ezd6docycecmb6c7a3bp99cn99d8a9dpbbe2cge9doecez"],
  ["*", "hf duf4epf4emh3gag1gqgsezhpgqimgajdemibepkadukadxibc9jdbtimdkhpbtgsc9g1dxh3"],
  ["+", "jf erbrfsbrfse7i8e7i8f7fsf7fshnerhnerf7cbf7cbe7ere7"],
  [",", "en docdcicdcgbvcbaoc49nby8vcr8vd19pddasdlbw"],
  ["-", "gx g1fjc0fjc0ekg1ek"],
  [".", "el cvb1dfbadobudfcfcvcncacfc2bucabacvb1"],
  ["/", "fm fbkpedkpbe9qcd9q"],
  [
    "0",
    "j0 f2azgebbhec8i1dpi9fpi1hphej6gek3f2kfdpk3cpj6c3hpbvfpc3dpcpc8dpbbf2az f2bze6c8dicyd3e4cyfpd3hadiige6j7f2jgfyj7gmigh1hah6fph1e4gmcyfyc8f2bz",
  ],
  ["1", "gz fakae6kabwirbwhne4j4e6j4e6b4fab4"],
  [
    "2",
    "ir c2b4hub4huc3dlc3dlc6fnedgmfhh9gdhlh4hphvhhivgxjog1k7exkfdtk7cxjocbitc3hpd5hpddimdzj8ewjgfsj9gfipgnhvghh2fzg9f3f8c2bx",
  ],
  [
    "3",
    "j5 f6azgeb7hdbqi1cki9dmi1enheffgfftgffvh8gbhqh1hxhyhqiwh7jogck7f7kfe3k8d5jqciizc9i0dbi0dmiseaj9f6jgg2j9gnipguhwgmh2fygif0gbe9gbe9fbf0fbg6f4gxeih6dmgwcrg7c6f5bze6c5dhcnd6dec2decbcfczbodxb6f6az",
  ],
  ["4", "j7 bud0g6d0g6b4h8b4h8d0ihd0ihdzh8dzh8kafvkabudx g6dzd2dzd2e2g3ivg6iv"],
  [
    "5",
    "is exazg5b8h3bvhqcthye1hqf9h4g8g7gwf1h4e5gzdggldegldpjbhjjbhjkacskac8fsd9fne0fzevg4fwfugmf3gwe0gmczfyc9exbze2c6dgcod5dec3decccgcybodub6exaz",
  ],
  [
    "6",
    "iz f4azgdb8hcbwhycvi6e2hyfahbg9gegwfah4eegzdmgkd1fwcyfwd4hedliieaj7f9jfg3j8goiqh0i0i3i0hsizh6jqgbk8f9kfe4k7d7jkciijc2h4bxfcc7d8cybwdzb7f4az f4bze3caddd1d4e2def3e4fuf5g4g5fuguf4h3e2gud0g4c9f4bz",
  ],
  ["7", "ib ccb4dib4hlj9hlkabqkabqjbggjbggj8"],
  [
    "8",
    "iw f0azg9b6h9bphwcji4dkhvemh9fggcfvgcfxh3gchlh2hshzhkiygzjqg4k8f0kfdwk8d0jqcfiyc8hzceh2cwgcdofxdofvcrfgc4embwdkc4cjcrbpdqb6f0az f0bzdxc6d8crczdmd8ejdyf5f0fdg1f5grejh1dmgscrg3c6f0bz f0gce4gjdih2dbhwdiiqe3j9f0jgfwj9ghiqgphwghh2fvgjf0gc",
  ],
  [
    "9",
    "iz ezkfdqk6crjic5ijbxhcc5g4csf6dpejetebfpegggevh2fjh5fjgze0gicwfsc7eubze0c6dfcod3dfc0dfcbcfcxbodsb6euazfzb7gwbuhlcvi1eai6g3hwi6h5jig4k7ezkf ezjfg0j4gpidgzhdgpgcfzfleyfadyfkd9gbd0hcd9iedzj5ezjf",
  ],
  [":", "el cvb1dfbadobudfcfcvcncacfc2bucabacvb1 cvg5dfgedogydfhjcvhrcahjc2gycagecvg5"],
  [";", "en docdcicdcgbvcbaoc49nby8vcr8vd19pddasdlbw d0g5dlgedtgydlhjd0hrcghjc7gycgged0g5"],
  ["<", "jf ceeci5bei5ckdreodreqi5gui5i0cef2"],
  ["=", "jf cicwi1cwi1dvcidv cifji1fji1gicigi"],
  [">", "jf i5eci5f2cei0cegugseqgseoceckcebe"],
  [
    "?",
    "hi dgdpejdpejdreneof0fbfmfugbgegqh3gwi0gpiyg6jqfdk8eakfd9k9cfjsbvj0bmi0cri0d0iudljceajhf2jbflitfti1fohefcgwevgie4fxdnf4dgdr e1b1embaeubuemcfe1cndhcfd8budhbae1b1",
  ],
  [
    "@",
    "mx hd8pic8sja8zk097jra1j79vid9nhe9kfq9refaddhbccwcncpebcwfzdhhaeeiafniwh6j3iqivjwi9kqhdl7galdf3ladfkycgk9c5jncfjfd3jfh5ihh5ihgnifgni4h0hih8gphafrh0f0geejfiecefehd8eyc9fobmgpbchkbhi5buihccijccivbqjjbek8baldbnlzcjm9drmbf2m3gjlhhukhixj2joh8jyfcjpdtizcohubzgabqedbycdcoatdt9nfd8yhd8p guc9fxclffdefaehfgffg0g4gwgehsg8icfnijehidd8htciguc9",
  ],
  ["A", "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep"],
  [
    "B",
    "jb c8b4fjb4gxbbhwbtifclildkibeshmfkgrfugrfxhig9i1gvi9hui2ishkjkgok3ffkac8ka dcc3dcfaflfagnf1hbefhjdkhcctgpcbfjc3 dcg9dcjbffjbgfj3h0ilh6hugyh0gbggfeg9",
  ],
  [
    "C",
    "ka jmhfj5ioibjmh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7ibbsj5cqjmdziidzhzcxh2c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh2j5hzihiihf",
  ],
  [
    "D",
    "k6 f2b4glbbhtbxipcvj8e5jffqj8haipikhujignk3f6kac8kac8b4 dcc3dcjbf4jbgjj2hjici5h8icfqi5e7hjd2ghccezc3",
  ],
  ["E", "in c8b4hub4huc3dcc3dcf8hhf8hhg7dcg7dcjbhrjbhrkac8ka"],
  ["F", "ii c8b4dcb4dcf8hbf8hbg7dcg7dcjbhqjbhqkac8ka"],
  [
    "G",
    "kh iihfjnhfj6inidjlh8k7fvkfekk7dgjlcmimc2hbbvfpc2e3cmcsdgbtelb7fyazhgb9inc0jfd6jpeqjpfpg7fpg7eqimeqiedlhvcrh0c8fyc1erc9dtczd6e4cyfpd6hadtifeqj5fvjdh2j5hyigiihf",
  ],
  ["H", "kg c8b4dcb4dcf8i8f8i8b4jcb4jckai8kai8g7dcg7dckac8ka"],
  ["I", "eg dckac8kac8b4dcb4"],
  ["J", "hy fqkafqdqfkcrf2c6e8bzdgc5cxclcqd9bnd9bzc2cwb9e8azfbb6g5bpgockgudqguka"],
  ["K", "jc c8b4dcb4dce3ehfdhob4j0b4f6g5j0kahkkadgfqdcfqdckac8ka"],
  ["L", "i7 c8b4hlb4hlc3dcc3dckac8ka"],
  ["M", "mb c8kac8b4d9b4d9i3ddi3g8b4h8b4k3i3k6i3k6b4l8b4l8kajwkagscogocodkka"],
  ["N", "km jikaiekaied2ibd2dbkac8kac8b4dcb4dcibdfibifb4jib4"],
  [
    "O",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp",
  ],
  ["P", "j4 c8b4dcb4dcehfcehgqephpfbi9g9ighei9ijhpjggqk2fbkac8ka dcfgdcjbfajbghj1h5idhcheh5geghfpfbfg"],
  [
    "Q",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazgsb3hkbcida9jla9iebuj1cjjjdfjvehjyfp fkdzgxc7gfc2fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfpiregiddghrcpgsdz",
  ],
  [
    "R",
    "j6 c8b4dcb4dcepfcepfkephib4itb4gqewhpfhi9gdighhi9ilhpjhgqk2fbkac8ka dcfpdcjbfajbghj2h5ifhchhh5gjghfxfbfp",
  ],
  [
    "S",
    "j5 h8i0ibi0i2iyhfjqggk8f8kfdzk8d0jpcciwc3hucdgsd6g0effhfjf5ggeuh4edhddmh2crgac6f4bye4c4dccmczdhbudhc4cgcsbndsb5f4aygjb6hlbqi8ckigdmi6ephiffgofvfvg4exgde6gndhh4d5hwdfipe4j8f6jfg6j9gwirh8i0",
  ],
  ["T", "j7 bqjbemjbemb4fqb4fqjbiljbilkabqka"],
  ["U", "kg i9kai9ebhyd4h4cafsc0ehcadnd4dcebdckac8kac8e8chcxd7bvebb7fsayh9b7idbvj3cxjce8jcka"],
  ["V", "jn clkabgkaetb4fyb4jbkai5kaffckfbck"],
  ["W", "n3 dwb4f1b4h2ifh5ifj5b4kbb4mtkalokajrctjocthqkaghkaeictefctcikabeka"],
  ["X", "j7 crkabgkaeffpbgb4crb4f4evf7evhkb4ivb4fzfpivkahkkaf7ghf4gh"],
  ["Y", "ji bgkaerewerb4fvb4fvewj6kahwkafdg0f9g0cpka"],
  ["Z", "j0 bxb4i9b4i9c3d9c3i7jhi7kabvkabvjbgvjbbxbx"],
  ["[", "fo cl99f999f9a5dma5dmjuf9juf9kpclkp"],
  ["\\", "fm ed9qfb9qcdkpbekp"],
  ["]", "fo e7kpbjkpbjjud7jud7a5bja5bj99e799"],
  ["^", "h1 bmg4cpg4e1j2e3j2fhg4gjg4eok0dgk0"],
  ["_", "gt gub4b3b4b3a5gua5"],
  ["`", "he ehixffixebl0d3l0"],
  [
    "a",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw",
  ],
  [
    "b",
    "iy c8b4d9b4d9c6ddc6dpbpebb7fdazgkb8hhbxi3d2iaeji3g0hhh4gkhufdi3ebhvdphdddgwdagwdakac8ka d9ekdhfwe5gtf8h5gcgsh0fvh8ekh0d8gccaf8bxe6c9did6d9ek",
  ],
  [
    "c",
    "i5 evazg8b9h5c1hld4gjd4g7chfmc2evbxdsc9d2d6ctekd3fxdsgtevh5fogyg8gjgjfxhlfxh4h2g6htevi3dlhtcmh3bzfybreibzd3clbzdkb8evaz",
  ],
  [
    "d",
    "iy eoazfqb7gdbpgoc6gtc6gtb4hub4hukagskagsgwgogwgdhdfrhvepi3dihuclh4bzg0brejbzd2clbxdib8eoaz etbxdqcad1d8ctekd1fvdpgseth5fwgtgkfwgsekgkd6fwc9etbx",
  ],
  [
    "e",
    "ig ezazg8b7h6bthpcpgod0gbcefqc1ezbxdvc6d4cycte7hte7htenhkg9gvhbfxhwevi3dlhtcmh3bzfybreibzd2cmbydmb8ezaz ctf4d4g4dtguevh5fvgvgig5gqf4",
  ],
  ["f", "fo f5i0dmi0dmipdujheljqf6jmfhkjf4knehkpdjkicujxckiycki0bgi0bgh3ckh3ckb4dmb4dmh3f5h3"],
  [
    "g",
    "it ev8eg08jgy90hl9shuaxhui0gti0gtgwgpgwgdhdfrhvepi3dihuclh4bzg1brelbzd5clc3djbgeob8frbggdbxgocegscegsazgja2fu9iev9cdv9id99xcwadc29scm93dj8lev8e etc6dqchd1dcctemd1fwdpgseth5fwgtgkfxgsemgkdbfwchetc6",
  ],
  ["h", "ik d5f9ddgae0gxeyh5ftgxgcgcgjffgjb4hlb4hlfhhfgngyhgg7hxf9i3ebhydnhjd8gxd5gxd5kac3kac3b4d5b4"],
  ["i", "e4 c3b4d5b4d5i0c3i0 cmj5d5jcddjvd5kdcmkkc3kdbvjvc3jccmj5"],
  ["j", "e4 c3i0c3ambv9tb59jay9jay8jb68jca8scx9id5amd5i0 clj5d5jcddjvd5kdclkkc2kdbujvc2jcclj5"],
  ["k", "hz c3b4d5b4d5dpdvedggb4hsb4eof2hli0gai0d9exd5exd5kac3ka"],
  ["l", "e4 d5kac3kac3b4d5b4"],
  [
    "m",
    "m2 c3b4d5b4d5ffddgbdxgxeph5fegzfwgig2fug2b4h5b4h5flhbgehugxinh5jcgzjvgjk2fqk2b4l4b4l4fqkuh2k3huj0i3i4hyhfhjgygxgwgxgghjfuhyf1i3e8hydlhjd7gxd4gxd4i0c3i0",
  ],
  ["n", "ii d5f9ddgadzgxewh5fqgxgagcghffghb4hjb4hjfhhdgngwhgg5hxf7i3eahxdmhjd7gxd4gxd4i0c3i0c3b4d5b4"],
  [
    "o",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx",
  ],
  [
    "p",
    "it c38jd58jd5c6d8c6dkbpe6b7f8azgfb8hcbxhyd2i5ejhyg0hch4gehuf8i3e5hvdkhdd8gwd4gwd4i0c3i0 d4ekdcfwe0gtf3h5g7gsgvfvh3ekgvd8g7caf3bxe0c9dcd6d4ek",
  ],
  [
    "q",
    "it gs8jhu8jhui0gti0gtgwgogwgdhdfrhvepi3dihuclh4bzg0brejbzd2clbxdib8eoazfqb7gdbpgoc6gsc6 etbxdqcad1d8ctekd1fvdpgseth5fwgtgkfwgsekgkd6fwc9etbx",
  ],
  ["r", "ft c3b4d5b4d5fhddgbdzgvevh3fah2fjh0fji3ezi3e7hydkhkd6gyd4gyd4i0c3i0"],
  [
    "s",
    "hp gyggghhbfohveii3d8htcch4c0g3c7f9csemdte8ezdyfqdlfzczfscgf8c2edbwdmc1d3cecsd0bscrc9bsd5b6eeazftb9gqbzh3d1gvdvgaehf9ewe8f5dcfjd2g5d9godrh1eih6fah0frgng0g6",
  ],
  ["t", "fp f2i0dmi0dmjnckjncki0bii0bih3ckh3ckctcubtdjb8efb1ewb2f7b5ezc3eic2dwc8dmd3dmh3f2h3"],
  ["u", "ig gfdxg5cvfgc9enc2dvc9dcctd5dpd5i0c3i0c3dmcdc6d5bbebb1f8b7fwbngccagfcagfb4hhb4hhi0gfi0"],
  ["v", "i5 hpi0gki0eocielcicpi0bji0e3b4f6b4"],
  ["w", "ld dnb4eob4g6gegagehsb4iub4kxi0jti0iccri9crgti0foi0e8cqe5cqcni0bji0"],
  ["x", "hx cvi0bni0duekbnb4cvb4eidsg6b4heb4f6ekhei0g6i0eif6"],
  ["y", "i5 cr8jdm8pea98esa4hpi0gki0eocielcicpi0bji0e3b3dwajdh9scy9jc99lc08oca8lcr8j"],
  ["z", "hy bwb4hab4hac3ddc3ddc6h5h5h5i0c0i0c0h0fsh0fsgxbwbx"],
  [
    "{",
    "fo f999f9a5egaae0asdwbndwdgdse4dfemcnexcnf2dffddsfvdwgjdwibe0j6egjof9juf9kpdvkgd5jocxibcxgwctg3cdfnblfjblegcdebctdvcxd3cxbnd5abdv9if999",
  ],
  ["|", "f8 dmn8cqn8cq86dm86"],
  [
    "}",
    "fo bjkpbjjucdjocsj6cwibcwgjd0fvddfde6f2e6exddemd0e4cwdgcwbncsascdaabja5bj99cx9idoabdvbndvd3e0dvefebf8egf8fjeffne0g3dvgwdvibdojocxkgbjkp",
  ],
  ["~", "jf c5dud4dudceodyexeeetexeffidyg1dogmdlhhdsi5egiefnhffnh7euglekg5eofmf2f1fjeiftdxfwd2fpcef1c5du"],
  ["¡", "em dh8sdefdccfdc98s cvi1cbhsc2h8cbgncvgfdggndoh8dghscvi1"],
  [
    "¢",
    "i5 egb4f6b4f6c6gdcih6d9hleagjeag9dqfsdbf6d4f6iafui2gahngjh4hlh4h6i6gciwf6j8f6kaegkaegj8dcivcii4byh1brfpbyedchdadbcjegc6 egd5dldld0ehctfqd0gydlhtegi9",
  ],
  [
    "£",
    "j2 i0b4i0c3doc3dycse0dmdyeog3eog3fpdxfpdvhie4ilerj8fljfgdj9gxirh2hzi3hpi3iphljkgpk6fjkfeik8dmjpd0iscthicvfpbwfpbweocweocydmcucocbc3byc3byb4",
  ],
  [
    "¤",
    "k8 fnazgib3habehzbuirb1jibsincmj0daj8e1jbevj8fpizghilh6jii3iriuhvhxh7icggimfnipeuime3iddghyckiubui3cqh6ccgic3fqc0evc2e1cbdacoclbubsckb1ddbue1bdetb3fnaz fnbzemc7drcud7drczevd7fzdrgwemhifnhqgohihjgwi3fziaevi3drhjcugoc7fnbz",
  ],
  [
    "¥",
    "i1 cjkabakadlfoc0foc0evdzeve0ete0dxc0dxc0d4e0d4e0b4f4b4f4d4h5d4h5dxf4dxf4etf5evh5evh5fofkfohukagmkaemfxejfx",
  ],
  ["¦", "eh cbdlcb9eda9edadl dakacbkacbg4dag4"],
  [
    "§",
    "i2 gti4gjjbfrk4ekkfdgk6cojhceiickhpd0h3d0h1cdgobxg2brffc0ehcjdtd2dfetcffgbzfsb7feageia7dtaddbatd4bkc3bkceacd99jei99fn9ggha3gsb7gnbzg6cng6cngsd1h9dmhfe9h6f7gnfvg4g8edh9dqhrdeiidpj5ekjgf9jafoitfsi4 gfe9g0dffad9dme8d0epcrffd5gbduggflffg6eygfe9",
  ],
  ["¨", "ik dkj5e2jde9jve2kddkkkd2kdcujvd2jddkj5 g4j5gnjdgujvgnkdg4kkfnkdffjvfnjdg4j5"],
  [
    "©",
    "mn gwazidb8jobwkpcxlde7lmfpldh7kpihjojiidk6gwkffek6e3jid2ihceh7c5fpcee7d2cxe3bwfeb8gwaz gwc0fgcbead3dhe9d7fpdhh5eaibfgj3gwjeibj3jhibkah5kkfpkae9jid3ibcbgwc0 e9fpeheof1dtfwd9gxd1i3dbixe2jcf4i9f4htedgxe3g4ebfjewfbfpfjgig4h3gxhbhuh1icgajfgaizhci4i3gxidfwi5f1hlehgqe9fp",
  ],
  [
    "ª",
    "gs erfweufhfxfhftg0fsglfsiifjjgexk1dzk7czk1cbjic2isd4ipdcj5dzjbejj3epiiepi7e2i7cwi1c7hkbygsc5g1cofkdifde9fjerfw ephhepgneagedrgad8gfd2gtdahae2hh",
  ],
  ["«", "hx epc3d0euephldrhlbyexbyesdrc3 gzc3faeugzhlg2hle9exe9esg2c3"],
  ["¬", "hx h3g3byg3byf1fvf1fvdfh3df"],
  [
    "®",
    "jk fcd9gqdjhveainffixguini8hvjdgqk4fckfdyk4ctjdc1i8brguc1ffcteadydjfcd9 fce4eaebdfewcufrcmgucuhwdfireajcfcjkgejch9irhuhwi2guhufrh9ewgeebfce4 e3f8etf8etgcfjgcg4f8gxf8g8gigmgvgshggfi9frije3ij etgvethzfihzfthvfzhgfth1fhgv",
  ],
  ["¯", "gs g1kabukabujeg1je"],
  ["°", "gu dzg8f1gifrh9g1iafrjcf1k2dzkdcyk2c7jcbxiac7h9cygidzg8 dzh5d5hhctiad5j4dzjgetj4f5iaethhdzh5"],
  ["±", "jf cef6erf6erdcfsdcfsf6i5f6i5g6fsg6fsi0eri0erg6ceg6 cebji5bji5ckceck"],
  ["²", "gf brfpfvfpfvghd5ghd5gjebhjf4ibfkiyfqjnfhkhesl2dql9col2bzkgbpjkcnjkcxk8dpkiehk9esjmekizdui9brge"],
  [
    "³",
    "gj dtfmezfufqgeg1h8fvhufeiaeoijeoikfhiyftjrfkkjevl2dul9ctl2c2kibsjocpjod2kadukielkaevjpejj3dpivd9ivd9i5dpi5eohxf1haeogodtgfczgncnh8bnh8bygecpfudtfm",
  ],
  ["´", "he dmixekixfyl0eql0"],
  [
    "µ",
    "iy c38jd58jd5c5d7c5dobjebb5f1b1fsb5gfbjgwc5gxc5gxb4i0b4i0i0gxi0gxdxgpcyg1caf1c2e1caddcyd5dxd5i0c3i0",
  ],
  ["¶", "io ggb4hkb4hkkaetkadjk2cljgc0ijbshec0g9clfcdjeqeteifceifcjbggjb"],
  ["·", "el cvebdfekdof4dffpcvfxcafpc2f4caekcveb"],
  ["¸", "eh cdb5c7aacxa4d59pcw99c794c88fd98ldw92e49qdtaid6asd9b5"],
  ["¹", "f2 d3fpe0fpe0l7d3l7bmk8bmjad1k8d3k8"],
  [
    "º",
    "gs bthjc3gfctfndyfdf3fnftgfg3hjg3i1ftj6f3jxdyk7ctjxc3j6bti1 cwi1d5ixdyjberixf0i1f0hjergndygad5gncwhj",
  ],
  ["»", "hx e9c3f6c3gzesgzexf6hle9hlfyeu byc3cwc3epesepexcwhlbyhldoeu"],
  [
    "¼",
    "m9 hpc0kbc0kbb4l7b4l7c0lvc0lvcrl7crl7fzk1fzhpcq cub4dvb4k5kaj5ka csffdqffdqkacskabjjgbjiicrjbcsjb kbcrincrincrkaezkbez",
  ],
  [
    "½",
    "ms cub4dvb4k5kaj5ka iib4mbb4mbbvjvbvjvbwkvcplmdem0dzm5eklxfclafvkbg2jcfvipfbigeijceijmf3kbfbkzf4l9ekl2e1kfdeiibs csffdqffdqkacskabjjgbjiicrjbcsjb",
  ],
  [
    "¾",
    "n3 iic0l4c0l4b4m1b4m1c0mpc0mpcrm1crm1fzkvfziicq dkfcemfjfbg1fkgsf9hjebhxebhyf3ibfej0f6jpejk6dkkdcmk6byjnbpiwcliwcwjfdkjme8jfehixe6ifdgi8d2i8d2hkdghkeahdelguebgbdkg4cugbcjgublgubug2cjfjdkfc dob4eob4kzkajyka l5crjhcrjhcrl4ezl5ez",
  ],
  [
    "¿",
    "hi f6fee3fee3fcdzefdmdrd0d9cbcpbwbzbrb3bxa5cg9dd98vec8ofd8ug79bgra3h0b3fvb3fma9f29rec9mdk9sd1aactb1cybpdac7drcleid5ezdzf6fc eli1e1htdsh8e1goelgff6gofeh8f6hteli1",
  ],
  ["À", "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep exl8fvl8ernadjna"],
  ["Á", "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep ewl8ful8h8nafzna"],
  ["Â", "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep gbl4hbl4hbl6fvn1ewn1dgl6dgl4egl4fdmd"],
  [
    "Ã",
    "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep e0l7e6loellvfcllg8lbgxlhhem0hlmugsmwglmfg6m8fdmiejmsdumlddm1d6l8",
  ],
  [
    "Ä",
    "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep e3lfellnetm5elmne3mvdlmnddm5dllne3lf golfh6lnhem5h6mngomvg6mnfym5g6lngolf",
  ],
  [
    "Å",
    "jn clb4djdph8dpi5b4jbb4fykaetkabgb4 dvepfciuffiugwep fdkxg1l3gilkgom7gimvg1ncfdnieqnce9mve3m7e9lkeql3fdkx fdlkexlreqm7exmofdmvfumog1m7fulrfdlk",
  ],
  ["Æ", "nl bgb4cnb4dvdph6dph6b4msb4msc3iac3iaf8mff8mfg7iag7iajbmpjbmpkafvka ecepgijbh6jbh6ep"],
  [
    "Ç",
    "ka jmhfj5ioibjmh8k7fxkfelk7dhjlcmimc2hbbvfpc1e7cjcydabze9bcffb0faa7g0a2g89nfy97fa92fb8dgc8jgz8zh69ogwafg9aqgbb0hhbaigbwj7ctjmdziidzhzcxh2c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh2j5hzihiihf",
  ],
  ["È", "in c8b4hub4huc3dcc3dcf8hhf8hhg7dcg7dcjbhrjbhrkac8ka ejl8fhl8ednad5na"],
  ["É", "in c8b4hub4huc3dcc3dcf8hhf8hhg7dcg7dcjbhrjbhrkac8ka eil8ffl8gunaflna"],
  ["Ê", "in c8b4hub4huc3dcc3dcf8hhf8hhg7dcg7dcjbhrjbhrkac8ka fxl4gxl4gxl6fhn1ein1d2l6d2l4e2l4ezmd"],
  [
    "Ë",
    "in c8b4hub4huc3dcc3dcf8hhf8hhg7dcg7dcjbhrjbhrkac8ka dplfe7lnefm5e7mndpmvd7mnczm5d7lndplf galfgslngzm5gsmngamvfsmnfkm5fslngalf",
  ],
  ["Ì", "eg dckac8kac8b4dcb4 ccl8d9l8c6naayna"],
  ["Í", "eg dckac8kac8b4dcb4 cbl8d8l8emnadena"],
  ["Î", "eg dckac8kac8b4dcb4 dpl4eql4eql6d9n1cbn1aul6aul4bul4csmd"],
  ["Ï", "eg dckac8kac8b4dcb4 bilfc0lnc7m5c0mnbimvb0mnasm5b0lnbilf e2lfellnesm5elmne2mvdkmnddm5dklne2lf"],
  [
    "Ð",
    "k6 f2b4glbbhtbxipcvj8e5jffqj8haipikhujignk3f6kac8kac8g9atg9atffc8ffc8b4 dcc3dcfferfferg9dcg9dcjbf4jbgjj2hjici5h8icfqi5e7hjd2ghccezc3",
  ],
  [
    "Ñ",
    "km jikaiekaied2ibd2dbkac8kac8b4dcb4dcibdfibifb4jib4 ehl4enllf2lsfuligpl8helehwlxi2mqh9mth3mcgnm4fumff1mpebmidulydol5",
  ],
  [
    "Ò",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp fhl8gel8fbnae2na",
  ],
  [
    "Ó",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp ffl8gdl8hrnagjna",
  ],
  [
    "Ô",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp gul4hul4hul6gen1ffn1dzl6dzl4ezl4fxmd",
  ],
  [
    "Õ",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp ejl7eplof4lvfwllgrlbhglhhxm0i4muhbmwh5mfgpm8fwmif2msedmldwm1dpl8",
  ],
  [
    "Ö",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp emlff5lnfcm5f5mnemmve4mndxm5e4lnemlf h7lfhqlnhxm5hqmnh7mvgpmnghm5gplnh7lf",
  ],
  ["×", "jf hgbui5cifyepi5gwhghkfafdd3hkcegwelepcecid3bufae0"],
  [
    "Ø",
    "kp d2aqdoboecbaf3b2fxazh8b7icbtj7csjre3jyfpjvgrjnhpj9iiirj7jfk6irkni5jrhhk4gqkcfxkfelk7dhjlcmimc2hbbvfpbyenc6dpckcwd2c7cdb7 iwfpine4i1czh3c9fxc1f1c6e9cji5iaijhlitgqiwfp dod5dadud1eocyfpd6hadtiferj5fxjdgsj9hjiv",
  ],
  [
    "Ù",
    "kg i9kai9ebhyd4h4cafsc0ehcadnd4dcebdckac8kac8e8chcxd7bvebb7fsayh9b7idbvj3cxjce8jcka fcl8gal8f6nadyna",
  ],
  [
    "Ú",
    "kg i9kai9ebhyd4h4cafsc0ehcadnd4dcebdckac8kac8e8chcxd7bvebb7fsayh9b7idbvj3cxjce8jcka fbl8g8l8hnnagena",
  ],
  [
    "Û",
    "kg i9kai9ebhyd4h4cafsc0ehcadnd4dcebdckac8kac8e8chcxd7bvebb7fsayh9b7idbvj3cxjce8jcka gql4hql4hql6gan1fbn1dvl6dvl4evl4fsmd",
  ],
  [
    "Ü",
    "kg i9kai9ebhyd4h4cafsc0ehcadnd4dcebdckac8kac8e8chcxd7bvebb7fsayh9b7idbvj3cxjce8jcka eilff0lnf8m5f0mneimve0mndsm5e0lneilf h3lfhllnhsm5hlmnh3mvglmngdm5gllnh3lf",
  ],
  ["Ý", "ji bgkaerewerb4fvb4fvewj6kahwkafdg0f9g0cpka etl8frl8h5nafxna"],
  [
    "Þ",
    "j2 c5kac5b4d9b4d9d4f1d4gcdchadwhveqi2frhvgshahmgci6f1ied9ied9ka d9e4d9hef1heg4h7gsgmh0fqgseug4ebf1e4",
  ],
  [
    "ß",
    "it c8b4dab4dahydiipe2j8ewjffrj8gaioghhwgbh3ftgif1gaeggaegfaf9fag7f2gtehh1dngucugacbffc3efc3efb4ffb4gibbhcbuhwcni3dnhterh4fjg3fvg3fzgugehdh4hji1hcj1gsjsfxk9evkfdtk8czjrcfizc8hy",
  ],
  [
    "à",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw ecixfaixe6l0cyl0",
  ],
  [
    "á",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw ebixf8ixgnl0fel0",
  ],
  [
    "â",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw fqitgqitgqiwfakrebkrcviwcvitdvitesk2",
  ],
  [
    "ã",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw deitdljae0jierj7fmixgbj4gtjngzkgg6kig0k1fkjuesk4dykfd9k7crjocliu",
  ],
  [
    "ä",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw dij5e0jde8jve0kddikkd0kdcsjvd0jddij5 g3j5gljdgsjvglkdg3kkflkdfdjvfljdg3j5",
  ],
  [
    "å",
    "i8 e4ayf4b5fsbkg5c2g7c2g7b4h9b4h9fngzgygbhofhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf7eff3d6euc6e9brd2c3bxcxb7e4ay esirfmizg6jigekag6l2fmlneslvdylnddl2d5kaddjidyizesir e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw esjge6jpdxkae6kwesl6fekwfnkafejpesjg",
  ],
  [
    "æ",
    "ms jaazkjb7lhbtm1cpl0d0kmcek1c1jabxi7c6hgcyh5e7m4e7m4enlvg9l7hbk8hwj6i3iahyhjhlgygzgahpfhi0eqi3dnhycohgbyghcyg4dbgmdwh0erh5fkgzg1gig7frg7fqg1fdfgf8eff3d6euc6e9brd2c3bxcxb7e4ayf8b5g4bogncdgocdh9bmi5b5jaaz e9bwdic1d0cectd0d1dndme0ede6f0e9freeg7ekg7dmfzcsfcc5e9bw h5f4hfg4i4guj6h5k6gvktg5l2f4",
  ],
  [
    "ç",
    "i5 f8azgebch7c3hld4gjd4g7chfmc2evbxdsc9d2d6ctekd3fxdsgtevh5fogyg8gjgjfxhlfxh4h2g6htevi3dlhtcmh3bzfybreibyd8cgc6d9beecb0e7aaexa4f69pew99e794e88ff98lfw92g49qftaif6as",
  ],
  [
    "è",
    "ig ezazg8b7h6bthpcpgod0gbcefqc1ezbxdvc6d4cycte7hte7htenhkg9gvhbfxhwevi3dlhtcmh3bzfybreibzd2cmbydmb8ezaz ctf4d4g4dtguevh5fvgvgig5gqf4 edixfaixe7l0cyl0",
  ],
  [
    "é",
    "ig ezazg8b7h6bthpcpgod0gbcefqc1ezbxdvc6d4cycte7hte7htenhkg9gvhbfxhwevi3dlhtcmh3bzfybreibzd2cmbydmb8ezaz ctf4d4g4dtguevh5fvgvgig5gqf4 ebixf9ixgnl0ffl0",
  ],
  [
    "ê",
    "ig ezazg8b7h6bthpcpgod0gbcefqc1ezbxdvc6d4cycte7hte7htenhkg9gvhbfxhwevi3dlhtcmh3bzfybreibzd2cmbydmb8ezaz ctf4d4g4dtguevh5fvgvgig5gqf4 fqitgqitgqiwfakrebkrcviwcvitdvitetk2",
  ],
  [
    "ë",
    "ig ezazg8b7h6bthpcpgod0gbcefqc1ezbxdvc6d4cycte7hte7htenhkg9gvhbfxhwevi3dlhtcmh3bzfybreibzd2cmbydmb8ezaz ctf4d4g4dtguevh5fvgvgig5gqf4 dij5e1jde8jve1kddikkd0kdctjvd0jddij5 g3j5gmjdgtjvgmkdg3kkflkdfdjvfljdg3j5",
  ],
  ["ì", "e4 c3b4d5b4d5i0c3i0 c6ixd4ixc0l0asl0"],
  ["í", "e4 c3b4d5b4d5i0c3i0 c5ixd2ixehl0d8l0"],
  ["î", "e4 c3b4d5b4d5i0c3i0 dkitekitekiwd4krc5krapiwapitbpitcmk2"],
  ["ï", "e4 c3b4d5b4d5i0c3i0 bcj5bujdc2jvbukdbckkaukdamjvaujdbcj5 dxj5efjdemjvefkddxkkdfkdd7jvdfjddxj5"],
  [
    "ð",
    "if h2jugrkif8jrepk6e6kkdmkvd5k4dtjqedjcd3iqdei2eziufqi0g9h6glgeghgeg2gyffhdeihkdfhbckgnbzfmbre9bzcyckbwdjb8erazg0b7gybwhkd0hsehhmfwh7h5gli9ftj8 erbxdnc9d0d4cte9d1fhdogcergofxgbgkfdgre7gjd1fvc8erbx",
  ],
  [
    "ñ",
    "ii d5f9ddgadzgxewh5fqgxgagcghffghb4hjb4hjfhhdgngwhgg5hxf7i3eahxdmhjd7gxd4gxd4i0c3i0c3b4d5b4 dfitdljae0jiesj7fnixgcj4gujnh0kgg7kig1k1fljuesk4dykfd9k7csjocliu",
  ],
  [
    "ò",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx efixfdixe9l0d1l0",
  ],
  [
    "ó",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx eeixfbixgql0fhl0",
  ],
  [
    "ô",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx ftitgtitgtiwfdkreekrcyiwcyitdyitevk2",
  ],
  [
    "õ",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx diitdojae3jieuj7fqixgfj4gwjnh3kggakig3k1fojuevk4e1kfdck7cvjocoiu",
  ],
  [
    "ö",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx dlj5e3jdebjve3kddlkkd3kdcvjvd3jddlj5 g6j5gojdgwjvgokdg6kkfokdfgjvfojdg6j5",
  ],
  ["÷", "jf i5f7cef7cee7i5e7 fag8fuggg2h1fuhlfahtephlehh1epggfag8 fablfubtg2cefucyfad6epcyehceepbtfabl"],
  [
    "ø",
    "in ctaqd9bee0b3evazg5b8h5byhrd2i0eihwfjhlgeh4h4hmhugxibghhnfqhzevi3dmhucmh4bzfzbreibvdic6cncmbxc5b7 evbxeac0dtc8gig8guffgxeigqd8g1caevbx d8cucxdmcteid1ftdqgrevh5fgh2fygu",
  ],
  [
    "ù",
    "ig gfdxg5cvfgc9enc2dvc9dcctd5dpd5i0c3i0c3dmcdc6d5bbebb1f8b7fwbngccagfcagfb4hhb4hhi0gfi0 ecixfaixe6l0cyl0",
  ],
  [
    "ú",
    "ig gfdxg5cvfgc9enc2dvc9dcctd5dpd5i0c3i0c3dmcdc6d5bbebb1f8b7fwbngccagfcagfb4hhb4hhi0gfi0 ebixf8ixgnl0fel0",
  ],
  [
    "û",
    "ig gfdxg5cvfgc9enc2dvc9dcctd5dpd5i0c3i0c3dmcdc6d5bbebb1f8b7fwbngccagfcagfb4hhb4hhi0gfi0 fqitgqitgqiwfakrebkrcviwcvitdvitesk2",
  ],
  [
    "ü",
    "ig gfdxg5cvfgc9enc2dvc9dcctd5dpd5i0c3i0c3dmcdc6d5bbebb1f8b7fwbngccagfcagfb4hhb4hhi0gfi0 dij5e0jde8jve0kddikkd0kdcsjvd0jddij5 g3j5gljdgsjvglkdg3kkflkdfdjvfljdg3j5",
  ],
  ["ý", "i5 cr8jdm8pea98esa4hpi0gki0eocielcicpi0bji0e3b3dwajdh9scy9jc99lc08oca8lcr8j e5ixf2ixghl0f8l0"],
  [
    "þ",
    "it c3kac38jd58jd5c6d8c6dkbpe6b7f8azgfb8hcbxhyd2i5ejhyg0hch4gehuf8i3e5hvdkhdd8gwd5gwd5ka h3ekgvd8g7caf3bxe0c9dcd6d4ekdcfwe0gtf3h5g7gsgvfvh3ek",
  ],
  [
    "ÿ",
    "i5 cr8jdm8pea98esa4hpi0gki0eocielcicpi0bji0e3b3dwajdh9scy9jc99lc08oca8lcr8j dcj5dujde2jvdukddckkcukdcmjvcujddcj5 fxj5gfjdgnjvgfkdfxkkffkdf7jvffjdfxj5",
  ],
  ["Γ", "id hrkac8kac8b4dcb4dcjbhrjb"],
  ["Δ", "jn bgb4jbb4fykaetka cyc3fciuffiuhsc3"],
  [
    "Θ",
    "kp jyfpjrhbj7imicjlh8k7fxkfelk7dhjlcmimc2hbbvfpc2e3cmcsdhbtelb7fxazh8b7icbtj7csjre3jyfp iwfpine4i1czh3c9fxc1erc9dtczd6e4cyfpd6hadtiferj5fxjdh3j5i1ifinhaiwfp hug7dzg7dzf7huf7",
  ],
  ["Λ", "jn clb4fciuffiui5b4jbb4fykaetkabgb4"],
  ["Ξ", "hx bmb4hfb4hfc3bmc3 bnjbhcjbhckabnka c5fagufagugac5ga"],
  ["Π", "k7 j3kac9kac9b4ddb4ddjbhzjbhzb4j3b4"],
  ["Σ", "j2 i9c5djc5g8fjg8fndjj2hyj2hyk3byk3byj5evfkbyc2byb4i9b4"],
  [
    "Φ",
    "kk gekafbkafbj2dxitcsi4c1h2brfpc1eccsdadwclfbccfbb4geb4gecchtclixdajoecjxfpjnh2ixi4hsitgej2 fbi2fbdce0dnd5egcufpd5gxe1hrfbi2 gei2hohrijgyiufpikehhpdogedc",
  ],
  [
    "Ψ",
    "kx ipkaipguiffkhoeqglecglkafhkafhecedeqdmfkdcgudckac8kac8guchffd5ede6dofhddfhb4glb4glddhvdoiwedjlffjtgujtka",
  ],
  [
    "Ω",
    "kp bvb4f4b4f4cdeacwdldpd4eqcyfyd6hadsideqj4fxjdh4j4i2idiohaiwfyipeqi8dphjcwgpcdgpb4jyb4jyc3i1c3i1c6iucujgdpjueqjyfyjrhfj8inidjlh9k7fxkfelk7dhjlcminc2hfbvfyc0eqcedpczcudsc6dsc3bvc3",
  ],
  [
    "α",
    "j7 emazfqb7gkbvh5cvh5cvhkb4ijb4hnekigi0hhi0h3g7h3g7gjh6frhueoi3dihtclh3bzfzbrekbyd4cjbzdfb9emaz gqekgqejgedgfpceembxdoc9d1d7ctejd2fwdpgteoh5fsgogffmgqek",
  ],
  [
    "β",
    "il etkfdqk8cvjpcaixc3hyc38jd58jd5bud7bwdrbceeb2f2azg6b7h2bshncohvdrhqeohafhgjg4h2gohdhbhhi0haivgsjnfyk7etkf eagfeafif6fig1f9gmelgtdrglcvfxc8exbzdzc7ddcsd5dmd5hyddipdzj8etjffnj8g8iqgfi0g8h9fogpesgheagh",
  ],
  ["γ", "hu bji0dyb9dy8jf18jf1b9hfi0gai0eicrcpi0"],
  [
    "δ",
    "hx cbiycgi8cwhndkh9dkh8cjgobtfpbjedbje9brcyccbxd9b8ejazfsb8gqbxhbcyhie9hiedhdfigwghg3h8exhte2i8dnimdkiydujheojofljkgbjcgbkefikmenkpdekhcljvcbiy csedczfjdjgdejgofgg7g2fdgaedgae9g3d4fjcaejbzdjcaczd4cse9",
  ],
  [
    "ε",
    "hz faepfaf4egf4dcfdcyg2d5gmdph0eih5fbh0fvgng6g3hag3guh6fwhueii3d5huc8h5bwg2bzfhcceyd4ekcae5bvdkbrczc4bxd4b9ejazfnb5gjbkh4c9hed4gad4g0chfgc3elbydoc3d3chcvd1d2dmdme1ege7fae7",
  ],
  [
    "ζ",
    "hp bqkabqjbfmjbdxh9d7gccnfgcaejc6dhcechd1bpe2b7emb1faarfjaefe9wez9bfm8rg79cgl9zgqalgjb4fybmf3bze9c8djcpdadideeedpf5e8fwewgrgzjigzka",
  ],
  ["η", "ii d5f9ddgae0gxewh5fqgxgagcghffgh8jhj8jhjfhhdgngwhgg5hxf7i3eahxdmhjd7gxd4gxd4i0c3i0c3b4d5b4"],
  [
    "θ",
    "hx hdg6h6hzglj9fpjzeik7dcjzcgj9bvhzbog6bof3bvd9cgbzddb8ejazfpb8glbzh6d9hdf3 cqg3cqgdcyhydlixeij9fgixg2hygagdgag3 gaewg2dbfgcaejbydmcaczdbcqewcqf3gaf3",
  ],
  ["ι", "eh c2i0c2ctc8brcrb7dib1e2b2efb5efc5dwc2ddc7d4ctd4i0"],
  ["κ", "j2 dfi0c7i0c7b4dfb4dfe2dxe2gfb4i0b4f1ekhzi0gii0e1f4dff4"],
  [
    "λ",
    "ii hkb1i2b3huc0hlc0h7c6h1ciepiue8jqdkk8cokfc7kdbwkac6jccwjfdfj5dtife1hubjb4cpb4eigeelgeg1c9gfbkgxb5hkb1",
  ],
  [
    "μ",
    "iy c38jd58jd5c5d7c5dobjebb5f1b1fsb5gfbjgwc5gxc5gxb4i0b4i0i0gxi0gxdxgpcyg1caf1c2e1caddcyd5dxd5i0c3i0",
  ],
  ["ν", "if e3b4f6b4g3cggsduhbf8hmgmhpi0gni0glgxgefvg2esfjdlerc9eoc9cpi0bji0"],
  [
    "ξ",
    "hx gwk5g6kcfakfe3k9d5jtcjj5cbiacihhd0gudtgecsfuc5ezbxdsc3csclc0dgbgeob2f0azfqaqfxabfu9xfb98g18ogl9bgz9zh4amgyb6gfblfhbwesc2dwcfdcd2d5dwdff0e8fofifvgdfvgdgvfigvegh0dshgdki6driuedjafbjffyjdgqj7",
  ],
  [
    "ο",
    "in evazg5b8h5byhrd2i0eihrfzh5h4g5huevi3dmhucmh4bzfzbreibzd2cmbydmb8evaz evbxdqcad1d8cteid1ftdqgrevh5g1grgqftgxeigqd8g1caevbx",
  ],
  ["π", "j2 ibi0bki0bkh0clh0clb4dnb4dnh0gah0gactggbrgzb7hqb1iab3inb6inc5i3c2hlc7hccthch0ibh0"],
  [
    "ρ",
    "ib c08kd28kd2budjbee4b3evazg1b8gxbwhhcxhoe7hoebhhfvgwh2g0htesi3dphvcth8c8g5c0en d1e0d1eod7ftdsgqesh3ftgqgefqglebgle7ged2ftc9etbydtcad8d3d1e0",
  ],
  [
    "σ",
    "j2 buedc2d1cnbzdlb9euazg3b9h1byhmcyhte4hte9hofah9g5gmgsicgsichsethsdkhjcnguc2ftbuei d3eid9fndughetgsfughgefngleigledged6fucbeubzducbd9d6d3ed",
  ],
  ["τ", "h2 gwi0bai0bah0dih0dicudnbre5b6exazfhb2g3bcfsc7f8c0esc3ekcsekh0gwh0"],
  [
    "υ",
    "ii c3i0c3dsc9cjcsbodkb5ekazfxbaguc3hdd9hjemhffuh6h1gti0fpi0g3gwgdfpghemg8d9fkcbejbydvc4dccpd5drd5i0",
  ],
  [
    "φ",
    "kc f58jg78jg7b0htbfiwc8jidbjpemjgfzith3huhtgni3fuhxfbhhf5gof5c0e3ccddczcydtcterczfrdcgldyhadbi3cnhgc5gobvfrbrerbydecjc8dkbff5b0 g7c0g7gpgnh5hpgsidfvinemiidqi2cyhbccg7c0",
  ],
  [
    "χ",
    "io c08jd48jf3cagd9qgu8zhf8mi98jij8jij9ji99jhn9mh8a6fndbi7i0h2i0f3ebdtgsdbhlcqhzbxi2bni2bnh3bxh3cjgzcygcejdb",
  ],
  [
    "ψ",
    "kj c3i0c3escbd6czc1e1bbfgb0fg86gi86gib0i3bfj5c8jpdcjwemjsfxjjh3j7i0i2i0iggwipfriuemildihuckgic1gii0fgi0fgc0ekc8dtcrdbdld5esd5i0",
  ],
  [
    "ω",
    "lc cqi0cbh7c0gdbufibsembyd3cfbyd7b8e8azf4b6fsbng8chgobnhcb6i8azj9b8k1bykid3koemkmfikggdk5h7jqi0iji0j2gzjdg4jjfbjkeijed5iwcai5bzhgc7h0cwgue0gug3fmg3fme0fgcwf0c7ebbzdkcad2d5cweicxfbd3g4degzdyi0",
  ],
  [
    "⁰",
    "go dwfleufsfkgcg1h8g6igg1jnfkkjeul3dwl9cxl3c7kibrjmbligbrh9c7gccxfsdwfl dwged7gncrhbcligcrjkd7k9dwkhelk9f1jkf7igf1hbelgmdwge",
  ],
  ["⁴", "gm blgqehgqehfpfffpffgqg6gqg6hiffhiffl7e7l7blhh ehhiclhiclhjegk4ehk4"],
  [
    "⁵",
    "gc drfmevfvfmgjfvhifmigeyj2dzjbdaj6ctitcritcykfflkffll7c5l7buiccri7d6ihdqileliaeyhhemgpdrgdczgmcnh8bph8bzgecpfudrfm",
  ],
  [
    "⁶",
    "gh dvfmeyfvfpgjfzhifqief2j0e4j9d7j1clifckifcpjid6k7dxkgemk8eyjofwjoflkhexl2dxlacxl2c7kgbrjibliabsh2cag9d0fsdvfm dvgdd1gpcoheczi8dvijepi8f1hhepgpdvgd",
  ],
  ["⁷", "g0 bwfpcxfpfkkefkl7bil7bikfekkfekkd"],
  [
    "⁸",
    "gi dtfmeyfufrgdg1h6fvhsfeiaeqijeqikfij0ftjtfjkkeul3dtl9csl3c2kkbsjtc3j0cwikcwijc7i9brhrblh6bvgdcofudtfm dtgccxglclh8cxhwdti6eohwf1h8eogldtgc dtivd2j4crjpd2kbdtkkekkbevjpekj4dtiv",
  ],
  [
    "⁹",
    "gh dqlacml1bwkebmjfbviicjhwdghoeehwf0iif1iiewheefgpdpggd0gncnh8bph8c0gecpfudpfmeofufeghfuhffzimftjufbkoell5dqla drkjekk8exjgemipdridcwiockjgcwk8drkj",
  ],
  ["⁺", "gn dhg4ebg4ebhlfvhlfvieebieebjwdhjwdhiebwiebwhldhhl"],
  ["⁻", "gn fviebwiebwhlfvhl"],
  [
    "₀",
    "go dw9feu9mfka6g1b3g6cag1dhfkedeuexdwf4cxexc7edbrdhblcabrb3c7a7cx9mdw9f dwa8d7ahcrb6clcacrded7e3dwebele3f1def7caf1b5elahdwa8",
  ],
  ["₁", "f2 d39je09je0f1d3f1bme2bmd4d1e2d3e2"],
  ["₂", "gf br9jfv9jfvacd5acd5adebbef4c5fkctfqdhfhebesewdqf4coewbzebbpdecndecxe3dpecehe3esdgekctduc3bra8"],
  [
    "₃",
    "gj dt9hez9ofqa9g1b2fvbofec4eocdeocefhcsftdlfkedevexduf4ctewc2ecbsdicpdid2e4duecele4evdjejcxdpcpd9cpd9c0dpc0eobrf1b5eoaidtaaczaicnb3bnb3bya8cp9odt9h",
  ],
  ["₄", "gm blalehaleh9jff9jffalg6alg6bcffbcfff1e7f1blbc ehbcclbcclbeegdyehdy"],
  ["−", "jf i5f7cef7cee7i5e7"],
  ["–", "hf hffjb4fjb4ekhfek"],
  ["—", "nq nqfjb4fjb4eknqek"],
  ["‘", "dm bqhfcqhfcqi9cuivd3jgdfk0cvkhc9jtbvj0bqi8"],
  ["’", "dg d0kac0kac0jgbxiuboi8bbhpbwh8cihwcwipd0jh"],
  ["“", "fx bqhfcqhfcqi9cuivd3jgdfk0cvkhc9jtbvj0bqi8 e0hff1hff1i9f4ivfdjgfqk0f5khejjte5j0e0i8"],
  ["”", "fx d0kac0kac0jgbxiuboi8bbhpbwh8cihwcwipd0jh fbkaebkaebjge7iudyi8dmhpe6h8eshwf6ipfbjh"],
  [
    "…",
    "lh cvb1dfbadobudfcfcvcncacfc2bucabacvb1 gab1gvbah3bugvcfgacnfqcffhbufqbagab1 jqb1kbbakjbukbcfjqcnj6cfixbuj6bajqb1",
  ],
  [
    "‰",
    "oa gqcugybxhlb9ilazjeb6jzbpkkb6leazmeb9n0bxn8cun8dbn0e9mdewldf6kkezjzegjeezilf6hlewgye9gqdb c6i3cdh5czgidyg8exgifjh5fqi3fqikfjjheyk5dykfczk5cejhc6ik cib4djb4jukaitka kfdbkoe2ldeem3e2mbdbmbcum3c3lebrkoc3kfcu hndbhve2ileejae2jidbjicujac3ilbrhvc3hncu d3ikdajbdyjnenjbetiketi3emhcdyh0dahcd3i3",
  ],
  ["√", "j2 dmfzblfzblezcrezeab4f8b4iokahfkaeqd0"],
  [
    "∞",
    "mu e8hhczh5c3g9brf1bye2chd9d9cqe8ckf4cpfvd2gfdigqdugze5h8duhjdii4d2iucpjrckkzcwlvdrm7f1lvg9kzh5jrhhiuhci4gzhjghh8g6gzfvgqg6gfghfvgzf4hce8hh l6f1kzeakhdrjrdkixdsi9e9hwenhmf1hufbi9frixg9jrggkhg9kzfql6f1 csf1czfqdig9e8ggf2g9fqfrg3fdgcf1g2enfqe9f1dse8dkdidrczeacsf1",
  ],
  [
    "∂",
    "j2 ezhedrh6cvgjcbflc4eec4e9cbcycwbxdub8f3azgcbbhac5hvdfi3f0i3fdhyh1hjiggvjifwk6eokfdukcd8k7cqk0ctj1doj9ekjcfdj6g2imgkhqguglgbh1fohbezhe f4gfg3g6gmfoguf6guergodcg3ccf3bze3cadjd4dce9dceedjfee3g4f4gf",
  ],
  [
    "≈",
    "jf c5cgd4cgdcdadydjeedfexd0ficjg2cagmc7hhcei5d2iee9hfe9h7dfgld5g6dafmdof1e5eiefdxeid2eacednc5cg c5f5d4f5dcfzdyg8eeg4exfqfif9g2ezgmewhhf3i5friegyhfgyh7g5glfvg6fzfmgdf1gueih4dxh7d2h0cegcc5f5",
  ],
  ["≠", "jf g3i0figicigicifjf4fjefdvcidvcicwe1cwdgbeegbef1cwi1cwi1dvffdvg4fji1fji1gigigih3i0"],
  ["≤", "jf cefci5d9i5ede6foe6fqi5h1i5i5ceg2 i5bji5ckceckcebj"],
  ["≥", "jf i5fci5g2cei5ceh1gdfqgdfoceedced9 cebji5bji5ckceck"],
  ["←", "n5 gdb4h2bte8enlkenlkfme8fmh2iggdj5cdf4"],
  ["→", "n5 hwb4lwf4hwj5h7igk1fmcpfmcpenk1enh7bs"],
]);
